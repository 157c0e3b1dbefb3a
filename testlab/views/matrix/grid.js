// A canvas that stays in view while an empty box of the table's full size scrolls under it.
import { element } from "../common/dom.js";
import { CHARACTER, READABLE, STATUS_WIDTH, columnHeading, paint } from "./paint.js";

// The width and height of a cell. The first is the overview, where cells shrink until all fit.
export const ZOOMS = [[23, 18], [2, 2], [5, 5], [12, 12], [23, 18], [34, 26]];
export const USUAL_ZOOM = 4;

const longest = (list, length) => list.reduce((most, item) => Math.max(most, length(item)), 0);

export class Grid {
  #frame = 0; // of a draw that is due

  constructor() {
    this.canvas = element("canvas");
    this.extent = element("div", { class: "tl-matrix-extent" }, this.canvas);
    const properties = { class: "tl-matrix-grid", tabindex: 0, role: "application" };
    this.node = element("div", { ...properties, onscroll: () => this.redraw() }, this.extent);

    // Paint again when the size changes, or JupyterLab's theme, or the system's.
    const refresh = () => requestAnimationFrame(() => this.layOut());
    this.watchers = [new ResizeObserver(refresh), new MutationObserver(refresh)];
    this.watchers[0].observe(this.node);
    this.watchers[1].observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.system = matchMedia("(prefers-color-scheme: dark)");
    this.system.onchange = refresh;
  }

  close() {
    for (const watcher of this.watchers) watcher.disconnect();
    this.system.onchange = null;
  }

  // `content` has the table, items, cursor, landmark and zoom. A zoom keeps the corner in place.
  show(content) {
    const [old, { scrollLeft, scrollTop }] = [this.scene, this.node];
    this.content = content;
    this.layOut();
    if (!old || old.zoom === content.zoom) return;
    const { cellWidth, cellHeight } = this.scene;
    this.node.scrollLeft = (scrollLeft / old.cellWidth) * cellWidth;
    this.node.scrollTop = (scrollTop / old.cellHeight) * cellHeight;
    this.reveal(content.cursor);
  }

  layOut() {
    if (!this.content || !this.node.clientWidth) return;
    const { table, items, zoom } = this.content;
    const count = table.columns.length;
    const width = this.node.offsetWidth - 2;
    const room = parseFloat(getComputedStyle(this.node).maxHeight) - 2;
    let [cellWidth, cellHeight] = ZOOMS[zoom];

    const name = longest(table.columns, (column) => columnHeading(column).length);
    const slantedTop = 28 + Math.ceil(name * 6.7);
    if (!zoom) cellHeight = Math.min(cellHeight, (room - slantedTop) / items.length);
    const idWidth = CHARACTER * (2 + Math.min(24, longest(table.rows, (row) => row.id.length)));
    const change = CHARACTER * longest(table.rows, (row) => row.description.length);
    const wanted = cellHeight < READABLE ? 170 : STATUS_WIDTH + idWidth + change + 16;
    const spare = width - count * cellWidth - 20;
    const left = Math.round(Math.min(wanted, Math.max(spare, Math.min(0.6 * width, 480))));
    if (!zoom) cellWidth = Math.min(cellWidth, (width - left) / count);
    const isUpright = name * 6.7 < cellWidth - 3;
    const top = !count ? 24 : isUpright ? 38 : slantedTop;

    this.node.style.overflow = zoom ? "auto" : "hidden";
    this.extent.style.width = `${Math.floor(left + count * cellWidth)}px`;
    this.extent.style.height = `${Math.floor(top + items.length * cellHeight)}px`;
    const sizes = { left, top, cellWidth, cellHeight, idWidth, isUpright };
    const isFirst = !this.scene;
    this.scene = { ...this.content, ...sizes, theme: this.#theme(table.legend) };
    this.#draw();
    if (isFirst) this.reveal(this.content.cursor);
  }

  // A canvas knows nothing of CSS, so let the browser work out each colour.
  #theme(legend) {
    const style = getComputedStyle(this.extent);
    const resolve = (colour) => {
      this.extent.style.outlineColor = colour;
      return style.outlineColor;
    };
    const names = ["paper", "ink", "faint", "rule", "wash", "blue", "live", "band", "selected"];
    const colours = legend.map(coloursOf);
    return {
      ...Object.fromEntries(names.map((name) => [name, resolve(`var(--tl-${name})`)])),
      fills: colours.map(({ fill }) => resolve(fill).match(/\d+/g).map(Number)),
      inks: colours.map(({ ink }) => resolve(ink)),
      sans: style.fontFamily,
      mono: style.getPropertyValue("--tl-mono"),
    };
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.scene) return;
    const { clientWidth: width, clientHeight: height, scrollLeft: x, scrollTop: y } = this.node;
    Object.assign(this.scene, { width, height, x, y });
    for (const [side, size] of Object.entries({ width, height })) {
      const pixels = Math.round(size * devicePixelRatio);
      if (this.canvas[side] !== pixels) this.canvas[side] = pixels;
      this.canvas.style[side] = `${size}px`;
    }
    const pen = this.canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pen, this.scene);
  }

  // What the pointer is on, if anything. The header is item -1, and the labels are column -1.
  placeOf({ target, offsetX, offsetY }) {
    if (target !== this.canvas || !this.scene) return null;
    const { left, top, x, y, cellWidth, cellHeight, items, table } = this.scene;
    const item = offsetY < top ? -1 : Math.floor((offsetY - top + y) / cellHeight);
    const column = offsetX < left ? -1 : Math.floor((offsetX - left + x) / cellWidth);
    if (item >= items.length) return null;
    return { item, column: column < table.columns.length ? column : -1 };
  }

  get pageLength() {
    const { height, top, cellHeight } = this.scene;
    return Math.max(1, Math.floor((height - top) / cellHeight) - 1);
  }

  reveal({ item, column }) {
    if (!this.scene) return;
    const { node, scene } = this;
    const nearest = (scrolled, index, size, room) =>
      index < 0 ? scrolled : Math.min(index * size, Math.max(scrolled, (index + 1) * size - room));
    node.scrollTop = nearest(node.scrollTop, item, scene.cellHeight, scene.height - scene.top);
    node.scrollLeft = nearest(node.scrollLeft, column, scene.cellWidth, scene.width - scene.left);
  }
}

export const coloursOf = (kind) => ({
  fill: `light-dark(${kind.fill}, ${kind.dark_fill})`,
  ink: `light-dark(${kind.ink}, ${kind.dark_ink})`,
});
