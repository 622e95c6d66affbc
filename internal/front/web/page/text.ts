// Keeps text from hiding or reordering what is read. Preact itself makes text nodes of strings, never HTML.

import { options } from "preact";

const controls = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const colours = /\x1b\[[\d;]*m/g;
const invisibles = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

function escaped(character: string): string {
  const code = character.codePointAt(0)!.toString(16);
  return code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, "0")}`;
}

/** From now on, every text that is drawn loses its terminal colours, and shows its control characters. */
export function cleanAllText(): void {
  options.vnode = (vnode) => {
    // Preact wraps each string that it draws in a node whose props are that string.
    const node: { props: unknown } = vnode;
    if (typeof node.props === "string") node.props = node.props.replace(colours, "").replace(controls, escaped);
  };
}

/** For what a person approves: it drops nothing, and shows each character that has no shape. */
export const exact = (text: string): string => text.replace(invisibles, escaped);
