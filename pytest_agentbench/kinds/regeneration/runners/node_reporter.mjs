// Writes JUnit XML with each test under its own title. To Node, a file of tape's is one test
// that prints, so the titles of those are read from the TAP that it prints.

const escaped = (text) =>
  String(text)
    .replace(/[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "?")
    .replace(/[&<>"\n\t]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function testcase({ file, name, mark, message = "" }) {
  const inner = mark ? `<${mark} message="${escaped(message.slice(0, 1500))}"/>` : "";
  return `<testcase classname="${escaped(file)}" name="${escaped(name)}">${inner}</testcase>\n`;
}

function* printedTests(file, output) {
  if (!/^TAP version/m.test(output)) return;
  for (const part of output.split(/^# /m).slice(1)) {
    const [name, ...lines] = part.split("\n");
    const points = lines.filter((line) => /^(not )?ok\b/.test(line) && !/ # (SKIP|TODO)/.test(line));
    const failure = points.find((line) => line.startsWith("not"));
    if (failure) yield { file, name, mark: "failure", message: part.slice(part.indexOf(failure)) };
    else if (points.length) yield { file, name };
  }
}

export default async function* report(events) {
  const printed = { "test:stdout": new Map(), "test:stderr": new Map() };
  const tests = [];
  for await (const { type, data } of events) {
    if (type in printed) {
      const whole = data.message.endsWith("\n") || type === "test:stdout";
      const before = printed[type].get(data.file) ?? "";
      printed[type].set(data.file, before + data.message + (whole ? "" : "\n"));
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: sort } = data.details;
      const idle = ![undefined, false].includes(data.skip ?? data.todo);
      const mark = idle ? "skipped" : error && "failure";
      const isFile = error?.exitCode !== undefined || data.file?.endsWith(data.name);
      if (error || (sort !== "suite" && !isFile)) {
        const message = String(error?.cause?.message ?? error?.message ?? "");
        tests.push({ file: data.file ?? "file", name: data.name, mark, message, isFile });
      }
    }
  }
  yield "<testsuite>\n";
  for (const [file, output] of printed["test:stdout"]) {
    for (const test of printedTests(file, output)) yield testcase(test);
  }
  for (const test of tests) {
    // Why a file did not load is only in what it printed.
    const said = test.isFile && printed["test:stderr"].get(test.file);
    yield testcase(said ? { ...test, message: said } : test);
  }
  yield "</testsuite>\n";
}
