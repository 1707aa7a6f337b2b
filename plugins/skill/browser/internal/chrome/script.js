// What runs in a page. Go calls these functions with an element, or null, as their first argument.

const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const parent = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host; // A link has a host too, so that comes last.
const inside = (node, ancestor) => !!node && (node === ancestor || inside(parent(node), ancestor));
const describe = (el) => `<${el.localName}${el.id ? "#" + el.id : ""}> ${squeeze(el.innerText)}`.slice(0, 80).trim();

// controlOf is the link, button or field that an element is a part of, or else the element.
const controlOf = (el) => el.closest("a[href], button, input, select, textarea, summary, [role=button], [contenteditable]") ?? el;

function element(node) {
  if (!node.isConnected) throw new Error("that element is no longer on the page; take a new snapshot");
  return node instanceof Element ? node : parent(node);
}

function roots(root = document, found = []) {
  found.push(root);
  for (const el of root.querySelectorAll("*")) if (el.shadowRoot) roots(el.shadowRoot, found);
  return found;
}

const all = (css) => roots().flatMap((root) => [...root.querySelectorAll(css)]);

function visible(el) {
  const box = el.getBoundingClientRect();
  return box.width > 0 && box.height > 0 && el.checkVisibility({ visibilityProperty: true });
}

// holders are the innermost elements whose text has the wanted words.
function holders(node, wanted, found) {
  if (node.matches?.("script, style, noscript, head") || !squeeze(node.textContent).toLowerCase().includes(wanted)) return;
  const before = found.length;
  for (const child of node.children) holders(child, wanted, found);
  if (found.length === before && node instanceof Element) found.push(node);
}

function labelOf(el) {
  const named = squeeze(el.getAttribute("aria-labelledby")).split(" ").map((id) => el.getRootNode().getElementById(id));
  return el.getAttribute("aria-label") ?? [...named, ...(el.labels ?? [])].map((label) => label?.textContent).join(" ");
}

// find prefers what is visible, and then an exact match.
function find(_, by, value, mustShow) {
  const wanted = squeeze(value).toLowerCase();
  let found = [], textOf = () => value;
  if (by === "css") found = all(value);
  if (by === "testid") found = all("[data-testid]").filter((el) => el.dataset.testid === value);
  if (by === "label") [found, textOf] = [all("input, textarea, select, button, [aria-label], [aria-labelledby]"), labelOf];
  if (by === "placeholder") [found, textOf] = [all("[placeholder]"), (el) => el.getAttribute("placeholder")];
  if (by === "text") {
    found = all("input[type=submit], input[type=button], input[type=reset]");
    for (const root of roots()) for (const child of root.children) holders(child, wanted, found);
    textOf = (el) => (el.localName === "input" ? el.value : el.textContent);
  }
  const said = (el) => squeeze(textOf(el)).toLowerCase();
  found = found.filter((el) => said(el).includes(wanted) && (!mustShow || visible(el)));
  return found.find((el) => said(el) === wanted) ?? found[0] ?? null;
}

function text(el) {
  el ??= document.body ?? document.documentElement;
  if (el.matches("input, textarea, select")) return el.type === "password" ? "•".repeat(el.value.length) : el.value;
  // innerText leaves out shadow trees, and makes 103 of 10<sup>3</sup>, so the way down to those is walked by hand.
  const marks = { sup: ["^(", ")"], sub: ["_(", ")"], del: ["~~", "~~"], s: ["~~", "~~"], strike: ["~~", "~~"] };
  const leads = new Set();
  for (const start of [...roots().map((root) => root.host), ...all(`slot, ${Object.keys(marks)}`)]) {
    for (let at = start; at && !leads.has(at); at = parent(at)) leads.add(at);
  }
  const edge = "\0"; // Of a block. Those that meet make one line end.
  const read = (node, around) => {
    if (node instanceof Text && around.visibility === "visible") return /^pre|break/.test(around.whiteSpace) ? node.data : node.data.replace(/\s+/g, " ");
    if (!(node instanceof Element)) return "";
    if (node.localName === "br") return edge;
    const style = getComputedStyle(node);
    if (style.display !== "contents" && node !== el && !node.checkVisibility() || style.display === "none") return "";
    const children = () => node.assignedNodes?.({ flatten: true }) ?? (node.shadowRoot ?? node).childNodes;
    let words = leads.has(node) ? [...children()].map((child) => read(child, style)).join("") : (node.innerText ?? node.textContent);
    if (Object.hasOwn(marks, node.localName) && words.trim()) words = marks[node.localName].join(words);
    if (style.display === "table-cell") return words.replace(/^[ \0]+|(?<![ \0])[ \0]+$/g, "") + "\t";
    return /^(inline|contents|ruby|math)/.test(style.display) ? words : edge + words + edge;
  };
  return read(el).replace(/ ?\0(?: *\0)*(?: (?! ))?/g, "\n").trim();
}

const size = () => roots().reduce((sum, root) => sum + root.querySelectorAll("*").length, 0);

// A frame that is out of sight never paints.
const painted = () => new Promise((done) => (requestAnimationFrame(() => requestAnimationFrame(done)), setTimeout(done, 200)));

// target is what to aim at: a control that is drawn by its label is clicked there.
function target(el) {
  const box = el.getBoundingClientRect();
  return visible(el) && box.width > 1 ? el : ([...(el.labels ?? [])].find(visible) ?? el);
}

// aim brings an element into view, and makes sure that the mouse would hit it.
async function aim(el) {
  if (el.localName === "option") throw new Error("an option is chosen with action select, on its list");
  if (!visible(el)) throw new Error(`${describe(el)} isn't visible`);
  if (controlOf(el).matches(":disabled")) throw new Error(`${describe(el)} is disabled`);
  el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  await painted();
  const box = [...el.getClientRects()].find((box) => box.width > 0 && box.height > 0);
  const hit = box && el.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  if (!hit || inside(hit, controlOf(el)) || hit.closest("label")?.control === el) return;
  if (getComputedStyle(el).pointerEvents === "none") throw new Error(`${describe(el)} is disabled: it takes no clicks`);
  const slotted = hit.shadowRoot && inside(el, hit); // Text in a slot counts as its host's.
  if (!slotted) throw new Error(`${describe(el)} is covered by ${describe(hit)}`);
}

function changed(el) {
  for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

// edit focuses a field, with all of its text selected or with the caret at its end.
function edit(el, atEnd) {
  el = el.control ?? el;
  const field = el.matches("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image])");
  if (!field && !el.isContentEditable) throw new Error(`${describe(el)} is no text field`);
  if (el.matches(":disabled") || el.readOnly) throw new Error(`${describe(el)} is disabled or read-only`);
  el.focus();
  if (!el.matches(":focus-within") && !el.isContentEditable) throw new Error(`${describe(el)} can't take the focus; it may be hidden`);
  if (field) el.select();
  else getSelection().selectAllChildren(el);
  if (atEnd) getSelection().modify("move", "forward", "documentboundary");
}

// fill reports whether the value is set. If not, it is to be typed.
function fill(el, value) {
  el = el.control ?? el;
  if (el.localName === "select") return !!choose(el, value);
  if (el.maxLength >= 0 && el.type !== "number" && value.length > el.maxLength) throw new Error(`that field takes ${el.maxLength} characters, and this has ${value.length}`);
  edit(el, false);
  if (el.type === "number" && isNaN(value)) throw new Error("that field takes a number");
  const example = { date: "2030-12-31", time: "23:59", "datetime-local": "2030-12-31T23:59", month: "2030-12", week: "2030-W52", color: "#ff8800", range: "5" }[el.type];
  if (!example) return false;
  const before = el.value;
  el.value = value;
  if (el.value.toLowerCase() !== value.toLowerCase()) {
    el.value = before;
    throw new Error(`that field takes a value within its limits, written like ${example}`);
  }
  changed(el);
  return true;
}

function choose(el, value) {
  el = el.control ?? el;
  if (el.localName !== "select") throw new Error(`${describe(el)} is no <select>; click it, and then its option`);
  const options = [...el.options].filter((option) => !option.matches(":disabled"));
  const chosen = options.find((option) => squeeze(option.label).toLowerCase() === squeeze(value).toLowerCase()) ?? options.find((option) => option.value === value);
  if (el.disabled) throw new Error("that list is disabled");
  if (!chosen) throw new Error(`it has no such option, but: ${options.map((option) => squeeze(option.label)).join(" | ").slice(0, 1500)}`);
  chosen.selected = true;
  changed(el);
  return chosen.label;
}

// content is what a field holds once the page has had its say.
async function content(el) {
  await painted();
  el = el.control ?? el;
  return { Text: el.value ?? el.innerText, Secret: el.type === "password" };
}

async function checked(el) {
  await painted();
  return (el.control ?? el.closest("label")?.control ?? el.closest("[aria-checked]") ?? el).matches(":checked, [aria-checked=true]");
}

// focus fails unless keys then go to that element, and to no other.
function focus(el) {
  if (el.matches("html, body") && !el.isContentEditable) {
    document.activeElement?.blur();
    return window.focus();
  }
  el = el.control ?? (el.hasAttribute("tabindex") ? el : controlOf(el));
  el.focus();
  if (el.getRootNode().activeElement !== el) throw new Error(`${describe(el)} can't take the focus, so no key was pressed`);
}

async function scroll(el, x, y) {
  const moves = (at) => (x ? at.scrollWidth > at.clientWidth : at.scrollHeight > at.clientHeight);
  const page = document.scrollingElement ?? document.documentElement;
  let at = el ?? (moves(page) ? page : document.elementFromPoint(innerWidth / 2, innerHeight / 2));
  while (at && !(moves(at) && /auto|scroll/.test(getComputedStyle(at).overflow))) at = parent(at);
  if (!at || at === document.body) at = page;
  at.scrollBy({ left: x, top: y, behavior: "instant" });
  await painted();
  return x ? `${Math.round(at.scrollLeft)} of ${at.scrollWidth - at.clientWidth}` : `${Math.round(at.scrollTop)} of ${at.scrollHeight - at.clientHeight}`;
}
