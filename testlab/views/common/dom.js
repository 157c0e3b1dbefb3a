// Build elements. Strings always become text nodes, so a user's text is never read as markup.

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

// JupyterLab would take the arrows, and a stray X would cut the cell.
function keepFromNotebook(event) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (!event.ctrlKey && !event.metaKey && !runsCell) event.stopPropagation();
}

// The root of a widget, which JupyterLab's shortcuts and MathJax leave alone.
export function widgetRoot(className, ...children) {
  const classes = `tl-widget mathjax_ignore tex2jax_ignore ${className}`;
  const keys = { "data-lm-suppress-shortcuts": "true", onkeydown: keepFromNotebook };
  return element("div", { class: classes, ...keys }, ...children);
}

// Call `draw` now, and whenever one of the model's named traits changes.
export function follow(model, names, draw) {
  for (const name of names) model.on(`change:${name}`, draw);
  draw();
}

export function tell(model, changes) {
  for (const [name, value] of Object.entries(changes)) model.set(name, value);
  model.save_changes();
}

export function errorBox(model) {
  const box = element("pre", { class: "tl-error", role: "alert" });
  follow(model, ["error"], () => {
    box.textContent = model.get("error") ?? "";
    box.hidden = !box.textContent;
  });
  return box;
}

export function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}
