// JSX, and the one place that touches the document. Strings become text nodes, never HTML.

type Props = Record<string, unknown>;
export interface Tree { tag: string; props: Props; children: (Tree | string)[] }
export type Child = Tree | string | number | boolean | null | undefined | readonly Child[];

declare global {
  namespace JSX {
    type Element = Tree;
    interface IntrinsicElements { [tag: string]: Props }
    interface IntrinsicAttributes { key?: string | number }
    interface ElementChildrenAttribute { children: unknown }
  }
}

export const Fragment = (props: { children?: Child }): Tree => h("", null, props.children);

export function h(tag: string | ((props: never) => Tree), props: Props | null, ...children: Child[]): Tree {
  if (typeof tag === "string") return { tag, props: props ?? {}, children: flatten(children) };
  const tree = tag({ ...props, children } as never);
  if (props?.key !== undefined) tree.props.key = props.key;
  return tree;
}

/** What is left out keeps its place, so that its neighbours keep their elements, focus and text. */
function flatten(child: Child): (Tree | string)[] {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === null || child === undefined || typeof child === "boolean") return [""];
  if (typeof child !== "object") return [String(child)];
  const tree = child as Tree;
  return tree.tag ? [tree] : tree.children;
}

/** Shows the characters that could hide or reorder what is read, and drops terminal colours. */
function clean(text: string): string {
  return text.replace(/\x1b\[[\d;]*m/g, "")
    .replace(/[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

const drawn = new WeakMap<ChildNode, Tree | string>();

const identity = (tree: Tree | string, place: number): string =>
  typeof tree === "string" ? `text ${place}` : tree.props.key === undefined ? `${tree.tag} ${place}` : `${tree.tag}=${String(tree.props.key)}`;

/** Makes the children of parent match, and changes only what differs. */
export function patch(parent: Element, children: (Tree | string)[]): void {
  const wanted = new Set(children.map(identity)), kept = new Map<string, ChildNode>();
  [...parent.childNodes].forEach((node, place) => {
    const tree = drawn.get(node), name = tree === undefined ? "" : identity(tree, place);
    if (wanted.has(name) && !kept.has(name)) kept.set(name, node);
    else node.remove();
  });
  let next = parent.firstChild;
  children.forEach((tree, place) => {
    const name = identity(tree, place), node = kept.get(name) ?? create(parent, tree), before = drawn.get(node);
    kept.delete(name);
    if (typeof tree !== "string") update(node as Element, before as Tree | undefined, tree);
    else if (tree !== before) node.nodeValue = clean(tree);
    drawn.set(node, tree);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  });
}

function create(parent: Element, tree: Tree | string): ChildNode {
  if (typeof tree === "string") return document.createTextNode("");
  return document.createElementNS(tree.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tree.tag);
}

function update(element: Element, before: Tree | undefined, tree: Tree): void {
  if (tree === before) return;
  for (const name in { ...before?.props, ...tree.props }) {
    const value = tree.props[name];
    if (name === "key" || value === before?.props[name]) continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value });
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  patch(element, tree.children);
  // An attribute only sets a control's first value.
  if ("value" in tree.props && tree.props.value !== before?.props.value && element !== document.activeElement) {
    Object.assign(element, { value: tree.props.value });
  }
}
