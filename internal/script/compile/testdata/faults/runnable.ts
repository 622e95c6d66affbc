Atomics.wait; // want 9100 "Atomics" "sleep"
new SharedArrayBuffer(4); // want 9100 "SharedArrayBuffer" "ArrayBuffer"
globalThis.Atomics; // want 9100 "globalThis.Atomics" "one thread"
new Intl.Segmenter(); // want 9100 "Intl.Segmenter" "regular expression"
new Intl.DisplayNames(["en"], { type: "region" }); // want 9100 "Intl.DisplayNames" "Record"
new Intl["Locale"]("en"); // want 9100 "Intl[\"Locale\"]" "en-US"
const { RelativeTimeFormat } = Intl; // want 9100 "RelativeTimeFormat" "template"
RegExp.$1; // want 9100 "RegExp.$1" "exec"
const sets = /[\q{ab}]/v; // want 9100 "/[\\q{ab}]/v" "cannot hold strings"
const __glmflow_site = 1; // want 9100 "__glmflow_site" "reserved"
class Child extends Object { async *items() { yield super.toString(); } } // want 9100 "super" "ordinary method"
// ---
const meta = import.meta; // want 9100 "import.meta" "not a module"
// ---
using resource = null; // want 9100 "using resource = null" "finally"
// ---
// @ts-ignore
import fs from "fs"; // want 9100 "fs" "@ts-ignore"
