// Building elements and keeping focus. Text only ever becomes a text node, never markup.

export const h = (tag, ...content) => built(document.createElement(tag), ...content);

export const svg = (tag, ...content) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), ...content);

/** Replace an element's children. If one had the focus, its successor gets it. */
export function fill(element, ...children) {
  const restoreFocus = element.contains(document.activeElement) && rememberFocus();
  element.replaceChildren(...nodesIn(children));
  if (restoreFocus) restoreFocus();
}

/** Give an element these children, moving as few as it can, so that a press under way lands. */
export function arrange(element, children) {
  const [wanted, focused] = [new Set(children), document.activeElement];
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let place = element.firstChild;
  for (const child of children) {
    if (child === place) place = place.nextSibling;
    else element.insertBefore(child, place);
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Controls that are redrawn carry a `data-focus` name, by which their successor is found. If a
 * row has gone, the same control in the nearest row gets the focus.
 */
export function rememberFocus() {
  const focused = document.activeElement;
  const region = focused.closest(".region");
  const peers = namedControls().filter((each) => each.textContent === focused.textContent);
  const at = peers.indexOf(focused);
  const nearest = at < 0 ? [] : [...peers.slice(at), ...peers.slice(0, at).reverse()];
  return () => {
    const named = new Map(namedControls().map((each) => [each.dataset.focus, each]));
    const successors = nearest.map((each) => named.get(each.dataset.focus));
    const areas = [region, document.querySelector(".region"), document.querySelector("h1")];
    const choices = [focused !== document.body && focused, ...successors, ...areas];
    const chosen = choices.find((each) => each?.isConnected);
    chosen?.focus({ preventScroll: areas.includes(chosen) });
  };
}

function built(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesIn(children));
  return element;
}

const namedControls = () => [...document.querySelectorAll("[data-focus]")];

const isPresent = (value) => value !== false && value !== null && value !== undefined;

const nodesIn = (children) => children.flat(Infinity).filter(isPresent);
