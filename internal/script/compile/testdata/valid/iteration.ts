// Async iteration is lowered, and these are the corners where that goes wrong.
const steps: string[] = [];
async function* inner() {
  try {
    yield 1;
    yield 2;
  } finally {
    await Promise.resolve();
    steps.push("inner cleaned up");
  }
}
async function* outer() {
  try {
    yield* inner();
    steps.push("outer went on");
  } finally {
    await Promise.resolve();
    steps.push("outer cleaned up");
  }
}
for await (const _ of outer()) break;

const error = 0, temp = 0, more = 0; // the names that the lowered loop would like
for (let attempt = 1; attempt <= 2; attempt++) {
  try {
    for await (const _ of [1]) if (attempt === 1) throw new Error("first attempt");
    steps.push("passed");
  } catch {
    steps.push("failed");
  }
}
return steps.join() === "inner cleaned up,outer cleaned up,failed,passed" || steps;
