"use strict";
// Everything from the data goes into the page as text nodes, never as markup.
const { project, time, report, fixes, cards, audit, excerpts } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const PAGE_SIZE = 50;
const GOOD = ["passed", "intact", "edited", "proven", "killed", "consistent_in_checked_sample"];
const BAD = ["reproduced", "failed_differently", "timed_out", "drifted", "not_proven", "unstable"];
const BROKEN = ["missing", "moved", "weakened", "redirected", "not_run", "invalid", "inconclusive", "survived", "different_fault_detection"];
const CODES = { W001: "identical", W002: "within a union", W003: "within another" };

const EVIDENCE = { trace: "it was seen to pass and to reach the code that it guards", report: "its framework reported that it ran and passed",
  proof: "its program ended well, and it is proved again whenever tests or build files change" };
const toneOf = (word) => GOOD.includes(word) ? "good" : BAD.includes(word) ? "bad" : BROKEN.includes(word) ? "broken" : "quiet";
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const duration = (seconds) => !seconds ? "" : seconds < 1 ? `${Math.ceil(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== null && child !== undefined));
  return element;
}

function drawing(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The body is built when it is first opened, which keeps a page of thousands quick.
function expandable(summary, buildBody) {
  const details = make("details", "", make("summary", "", ...summary));
  details.addEventListener("toggle", () => details.append(buildBody()), { once: true });
  return details;
}

const table = (rows) => make("dl", "", ...rows.filter(([, text]) => text).flatMap(([label, text]) => [make("dt", "", label), make("dd", "", text)]));

function gatherTests() {
  const tests = new Map();
  const add = (id, facts) => tests.set(id, { id, overlaps: [], ...tests.get(id), ...facts });
  for (const card of cards) add(card.id, { card, target: card.target, title: card.title, verdict: card.status });
  for (const row of report.regressions) add(row.id, { ...row, guarded: true, name: row.test?.name });
  for (const test of audit?.tests ?? []) {
    add(test.name, { audited: test, seconds: tests.get(test.name)?.seconds || test.seconds });
    if (!test.regression) add(test.name, { verdict: test.verdict, title: test.name });
  }
  for (const overlap of audit?.overlaps ?? []) {
    for (const name of overlap.regressions) tests.get(name).overlaps.push(overlap);
  }
  const urgency = (test) => ["broken", "bad", "good", "quiet"].indexOf(toneOf(test.verdict));
  return new Map([...tests].sort(([, a], [, b]) => urgency(a) - urgency(b)));
}

const tests = gatherTests();
const isLive = (test) => (test.guarded || test.audited) && test.verdict !== "retired";
const nameOf = (id) => tests.get(id)?.audited?.test ?? id;
const sourceLines = new Map(excerpts.map(([file, line, text]) => [`${file}:${line}`, text]));
const describeMutant = (mutant) => `${mutant.file}:${mutant.line}: ${mutant.before} to ${mutant.after}`;

function arcList(label, numbers) {
  const describe = ({ file, from, to }) => {
    const end = (line, word) => line < 0 ? word : line;
    const where = file.endsWith(".py") ? `${end(from, "entry")} \u2192 ${end(to, "exit")}` : `${from} +${to}`;
    const line = file.endsWith(".py") && to > 0 ? to : Math.abs(from);
    return `${file}:${where}`.padEnd(44) + (sourceLines.get(`${file}:${line}`) ?? "(the file has changed)");
  };
  return numbers.length === 0 ? null
    : expandable([`${label}: ${plural(numbers.length, "arc")}`], () => make("pre", "", numbers.map((n) => describe(audit.arcs[n])).join("\n")));
}

function testEntry(test) {
  const { audited, card } = test;
  const facts = [
    ["verdict", test.reason && `${test.verdict}: ${test.reason}`],
    ["evidence", EVIDENCE[test.evidence]],
    ["unproven", test.unproven],
    ["proved again", test.reproved && "it changed since the base, and still fails without its fix"],
    // A passing test needs no next step.
    ...(card?.rows.filter(([label]) => label !== "next" || test.verdict !== "passed") ?? [["test", audited && `${audited.file}:${audited.line}`]]),
    ["left out", audited?.left_out],
    ["stability", audited?.stability_detail && `${audited.stability}, ${audited.stability_detail}`],
    ["mutants", audited?.mutants_met && `it noticed ${audited.mutants_noticed} of the ${audited.mutants_met} that it met`],
    ["overlaps", test.overlaps.slice(0, 20).map((overlap) => `${overlap.code} ${overlap.id}`).join("\n")],
  ];
  const title = make("span", "", test.target ? make("span", "quiet", `${test.target} `) : null, test.title ?? "",
    test.subject ? make("span", "quiet", ` \u2014 ${test.subject}`) : null,
    test.reproved ? make("b", "good", " proved again") : null, test.unproven ? make("b", "broken", " unproven") : null);
  return expandable(
    [make("b", toneOf(test.verdict), test.verdict), make("span", "id", test.id === test.title ? "" : test.id), title, make("span", "quiet", duration(test.seconds))],
    () => make("div", "body", table(facts), card?.source ? expandable(["The test"], () => make("pre", "", card.source)) : null,
      audited ? arcList("Executed", audited.arcs) : null));
}

function overlapEntry(overlap) {
  const names = (role) => {
    const all = overlap.members.filter((member) => member.role === role).map((member) => nameOf(member.name));
    return all.slice(0, 3).join(", ") + (all.length > 3 ? ` and ${all.length - 3} more` : "");
  };
  const marks = [overlap.assessment, overlap.baseline, overlap.review?.state].filter(Boolean).join(", ");
  const facts = [
    ["tests", overlap.members.map((member) => `${nameOf(member.name)}  ${member.file}:${member.line}  ${duration(member.seconds)}`).join("\n")],
    ["told apart by", audit.mutants.filter((mutant) => overlap.told_apart_by.includes(mutant.id)).map(describeMutant).join("\n")],
    ["review", overlap.review && `${overlap.review.date}: ${overlap.review.reason}`],
    ["evidence", overlap.evidence],
  ];
  return expandable(
    [make("span", "", make("b", "", overlap.code), " ", make("small", "quiet", CODES[overlap.code])), make("span", "id", overlap.id),
      make("span", "id", names("subject") + (names("other") ? ` \u2282 ${names("other")}` : "")), make("span", toneOf(overlap.assessment), marks)],
    () => make("div", "body", table(facts), arcList("Shared", overlap.shared_arcs),
      ...overlap.members.map((member) => arcList(`Only in ${nameOf(member.name)}`, member.unique_arcs))));
}

function mutantEntry(mutant) {
  return expandable(
    [make("b", toneOf(mutant.outcome), mutant.outcome), make("span", "id", mutant.id), make("span", "id", describeMutant(mutant)), make("span", "quiet", mutant.kind)],
    () => make("div", "body", table(mutant.tests.map((test) => [test.outcome, nameOf(test.name)]))));
}

// One strip for each test, with a mark for each arc that it executed, grouped by overlap.
function drawOverlaps(overlaps) {
  const shown = overlaps.slice(0, 6).map((overlap) => {
    const of = (role) => overlap.members.filter((member) => member.role === role).slice(0, 3);
    return { overlap, members: [...of("subject"), ...of("other")] };
  });
  const arcsOf = (member) => tests.get(member.name).audited.arcs;
  const columns = [...new Set(shown.flatMap(({ members }) => members.flatMap(arcsOf)))].sort((a, b) => a - b);
  const columnOf = new Map(columns.map((arc, column) => [arc, column]));
  const [left, width] = [290, 810];
  const step = width / columns.length;
  const svg = drawing("svg", { role: "img", "aria-label": "The arcs of the tests in the first overlaps; the list below has the same facts" });
  let y = 0;
  for (const { overlap, members } of shown) {
    svg.append(drawing("text", { x: 0, y: y + 11, "font-weight": "bold" }, overlap.code));
    for (const member of members) {
      const [unique, name] = [new Set(member.unique_arcs), nameOf(member.name)];
      svg.append(drawing("text", { x: 45, y: y + 11 }, name.length > 32 ? `\u2026${name.slice(-31)}` : name),
        drawing("rect", { class: "track", x: left, y, width, height: 13 }));
      for (const arc of arcsOf(member)) {
        svg.append(drawing("rect", { class: unique.has(arc) ? "unique" : "shared", x: left + columnOf.get(arc) * step, y, width: step > 4 ? step - 1 : step, height: 13 }));
      }
      y += 16;
    }
    y += 9;
  }
  svg.setAttribute("viewBox", `0 0 ${left + width} ${y}`);
  const caption = `Each strip is a test and each mark an arc, in source order: blue is shared, amber belongs to the covering test alone.${
    overlaps.length > shown.length ? ` The first ${shown.length} overlaps are drawn.` : ""}`;
  document.getElementById("picture").replaceChildren(...(shown.length ? [svg, make("figcaption", "quiet", caption)] : []));
}

function fill(id, items, total, entry) {
  const section = document.getElementById(id);
  const list = section.querySelector(".list");
  const shown = id === "tests" ? items.filter(isLive).length : items.length;
  section.querySelector(".count").textContent = shown === total ? total : `${shown} of ${total}`;
  list.replaceChildren();
  const addPage = (first, size) => {
    list.append(...items.slice(first, first + size).map(entry));
    const rest = items.length - first - size;
    if (rest <= 0) return;
    const more = make("button", "", `Show ${Math.min(rest, 500)} more`);
    more.addEventListener("click", () => {
      more.remove();
      addPage(first + size, 500);
      list.children[first + size].querySelector("summary").focus();
    });
    list.append(more);
  };
  addPage(0, id === "tests" && audit ? PAGE_SIZE / 2 : PAGE_SIZE);
}

function applyFilters() {
  const { text, target, verdict, assessment, seconds, hideReviewed } = form.elements;
  const assessed = (overlap) => !assessment.value || overlap.assessment === assessment.value;
  const matches = (test) => [test.id, test.title, test.name, test.subject].join(" ").toLowerCase().includes(text.value.trim().toLowerCase())
    && (!target.value || test.target === target.value) && (!verdict.value || test.verdict === verdict.value)
    && (test.seconds ?? 0) >= Number(seconds.value);
  fill("tests", [...tests.values()].filter((test) => matches(test) && (!assessment.value || test.overlaps.some(assessed))),
    [...tests.values()].filter(isLive).length, testEntry);
  if (!audit) return;
  const isSettled = (overlap) => overlap.review?.state === "reviewed" && overlap.baseline !== "changed";
  const overlaps = audit.overlaps.filter((overlap) => assessed(overlap) && !(hideReviewed.checked && isSettled(overlap))
    && overlap.regressions.some((name) => matches(tests.get(name))));
  fill("overlaps", overlaps, audit.overlaps.length, overlapEntry);
  drawOverlaps(overlaps);
}

function showState() {
  const guarded = report.regressions.filter((row) => row.verdict !== "retired");
  const count = (words) => guarded.filter((row) => words.includes(row.verdict)).length;
  const headline = document.getElementById("headline");
  const [tone, words] = count(BROKEN) || report.errors.length ? ["broken", "The guard is broken"]
    : count(BAD) ? ["bad", `${plural(count(BAD), "regression")} failing`]
      : guarded.length === 0 ? ["quiet", "No regression is guarded yet"]
        : ["good", count(["intact"]) ? "Every regression is intact" : "Every regression passes"];
  headline.className = tone;
  headline.textContent = words;
  document.title = `${project}: ${words}`;
  document.getElementById("origin").textContent = `${project} \u00b7 pawl ${report.command} \u00b7 ${time}`;

  const totals = new Map();
  for (const { verdict } of [...tests.values()].filter(isLive)) totals.set(verdict, (totals.get(verdict) ?? 0) + 1);
  if (audit) totals.set(audit.overlaps.length === 1 ? "overlap" : "overlaps", audit.overlaps.length);
  document.getElementById("totals").append(...[...totals].map(([word, total]) => make("li", toneOf(word), make("b", "", total), word)));
  const past = (audit?.past_overlaps ?? []).map((overlap) => `${overlap.code} ${overlap.id} of the baseline is ${overlap.baseline}`);
  for (const [className, texts] of [["bad", report.errors], ["broken", report.warnings], ["quiet", [...report.notes, ...past.slice(0, 20)]]]) {
    document.getElementById("messages").append(...texts.map((text) => make("li", className, text)));
  }
}

// The page of a range of commits leads with its fixes, the gaps first.
function showFixes() {
  const rows = fixes.changes.filter((change) => change.is_fix && change.state !== "not_tried");
  const tones = { unguarded: "bad", rewritten: "quiet", inconclusive: "broken", guarded: "good" };
  const order = Object.keys(tones);
  rows.sort((one, other) => order.indexOf(one.state) - order.indexOf(other.state));
  const headline = document.getElementById("headline");
  headline.textContent = fixes.summary;
  headline.className = tones[rows[0]?.state] ?? "quiet";
  document.title = `${project}: ${fixes.summary}`;
  document.getElementById("totals").replaceChildren();
  const section = document.getElementById("fixes");
  section.hidden = false;
  section.querySelector("tbody").append(...rows.map((row) => make("tr", "",
    make("td", "quiet", row.commit?.slice(0, 10)), make("td", "", row.subject), make("td", tones[row.state], row.state),
    make("td", "", row.tests.join("\n") || row.reason))));
  section.querySelector("p").textContent = fixes.next;
}

function offer(select, values) {
  select.append(new Option("all", ""), ...[...new Set(values)].filter(Boolean).sort().map((value) => new Option(value, value)));
}

showState();
if (fixes) showFixes();
offer(form.elements.target, [...tests.values()].map((test) => test.target));
offer(form.elements.verdict, [...tests.values()].map((test) => test.verdict));
offer(form.elements.assessment, (audit?.overlaps ?? []).map((overlap) => overlap.assessment));
for (const element of document.querySelectorAll(".audit")) element.hidden = !audit;
document.getElementById("mutants").hidden = !audit?.mutants.length;
if (audit) fill("mutants", audit.mutants, audit.mutants.length, mutantEntry);
form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
applyFilters();
