const spec = { columns: [{ field: "a" }] }, id = "x", big = args.big === true;
artifact.markdown("a b", ""); // want 9007 "\"a b\"" "not a valid"
artifact.markdown(id, ""); // want 9007 "id" "literal"
artifact.markdown("notes", "", { primary: true });
artifact.markdown("notes", "again", { primary: true });
artifact.file("notes", "a.md"); // want 9007 "\"notes\"" "line 4"
report(1, "nope"); // want 9007 "\"nope\"" "artifact.table(\"nope\""
report(1, "notes"); // want 9007 "\"notes\"" "reports cannot fill"
report(1, id); // want 9007 "id" "literal"
if (big) artifact.table("t1", spec); // want 9008 "artifact.table" "a branch"
while (big) artifact.table("t2", spec); // want 9008 "artifact.table" "a loop"
const later = () => artifact.table("t3", spec); // want 9008 "artifact.table" "arrow function"
artifact.table("t4", { ...spec, primary: true }); // want 9009 "primary: true" "line 4"
// ---
artifact.metrics(String(args.id), { metrics: [] }); // want 9007 "String(args.id)" "literal"
report(1, "maybe-that-one");
