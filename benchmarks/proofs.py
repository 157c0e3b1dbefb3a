"""Attack testlab's proofs about random programs from outside, with a plain C caller under gcc.

    python benchmarks/proofs.py --count 100 --seed 0

Program n has the seed `seed + n`. A proof that falls is printed with its program, and then the
exit status is 1.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from referees.proof_attack import attack
from referees.random_callees import Callee


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    options = parser.parse_args()
    attacked, fallen = Counter[str](), Counter[str]()
    for seed in range(options.seed, options.seed + options.count):
        with tempfile.TemporaryDirectory() as folder:
            proofs = attack(seed, Path(folder))
        attacked.update(proof.kind for proof in proofs)
        if false := [proof for proof in proofs if proof.has_fallen]:
            fallen.update(proof.kind for proof in false)
            claims = "".join(f"  {proof.kind}: {proof.claim}\n" for proof in false)
            print(f"Seed {seed}. These are false:\n{claims}{Callee(seed).plain}", flush=True)
    for kind in sorted(attacked):
        print(f"{kind:8}{attacked[kind]:6} attacked{fallen[kind]:6} fell")
    print(f"{options.count} programs, {attacked.total()} proofs attacked, {fallen.total()} fell")
    return 1 if fallen else 0


if __name__ == "__main__":
    sys.exit(main())
