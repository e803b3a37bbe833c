#include "report/audit_output.hpp"

#include <fmt/format.h>

#include "audit/reviews.hpp"

namespace pawl {
namespace {

Json audited_test_json(const AuditedTest& test) {
  return {{"name", test.name},
          {"regression", test.is_regression},
          {"target", text_or_null(test.spec.target)},
          {"test", test.spec.test.name},
          {"file", test.spec.test.file},
          {"line", test.line},
          {"verdict", to_string(test.first_run.verdict)},
          {"seconds", test.seconds},
          {"left_out", text_or_null(test.left_out)},
          {"stability", test.stability},
          {"stability_detail", text_or_null(test.stability_detail)},
          {"mutants_met", test.mutants_met},
          {"mutants_noticed", test.mutants_noticed},
          {"arcs", test.arcs}};
}

Json overlap_json(const Audit& audit, const Overlap& overlap) {
  const ArcSet& shared = audit.tests[overlap.relation.subjects.front()].arcs;
  Json members = Json::array();
  for (const std::size_t position : overlap.tests()) {
    const AuditedTest& test = audit.tests[position];
    ArcSet unique;
    std::ranges::set_difference(test.arcs, shared, std::back_inserter(unique));
    members.push_back({{"name", test.name},
                       {"role", members.size() < overlap.relation.subjects.size() ? "subject" : "other"},
                       {"file", test.spec.test.file},
                       {"line", test.line},
                       {"seconds", test.seconds},
                       {"unique_arcs", unique}});
  }
  Json review;
  if (!overlap.review.empty())
    review = {{"state", overlap.review}, {"reason", overlap.review_reason}, {"date", overlap.review_date}};
  return {{"id", overlap.id},
          {"code", overlap.relation.code},
          {"regressions", audit.names_of(overlap.tests())},
          {"assessment", overlap.assessment},
          {"told_apart_by", overlap.told_apart_by},
          {"evidence", overlap.evidence},
          {"baseline", text_or_null(overlap.baseline)},
          {"review", review},
          {"members", members},
          {"shared_arcs", shared}};
}

Json mutant_json(const Audit& audit, const Mutant& mutant) {
  Json tests = Json::array();
  for (const auto& [test, outcome] : mutant.by_test)
    tests.push_back({{"name", audit.tests[test].name}, {"outcome", outcome}});
  return {{"id", mutant.id},         {"file", mutant.file},   {"line", mutant.line},       {"kind", mutant.kind},
          {"before", mutant.before}, {"after", mutant.after}, {"outcome", mutant.outcome}, {"tests", tests}};
}

/// People know a hand-written test by its name, and a generated one by its ID.
std::string label_of(const AuditedTest& test) { return test.spec.adopted() ? test.spec.test.label() : test.name; }

std::string describe_mutant(const Mutant& mutant) {
  return fmt::format("{}:{}: {} to {}", mutant.file, mutant.line, mutant.before, mutant.after);
}

std::string describe_overlap(const Audit& audit, const Overlap& overlap) {
  const Relation& relation = overlap.relation;
  const auto list = [&](const std::vector<std::size_t>& tests) {
    Strings labels;
    for (const std::size_t test : tests) labels.push_back(label_of(audit.tests[test]));
    return shorten(join(labels, ", "), 400);
  };
  const std::string arcs = count_of(audit.tests[relation.subjects.front()].arcs.size(), "arc");
  std::string text = overlap.id + "  " + overlap.assessment;
  for (const auto& mark : {overlap.baseline, overlap.review}) text += mark.empty() ? "" : ", " + mark;
  text += relation.others.empty() ? fmt::format("\nthe same {}: {}", arcs, list(relation.subjects))
                                  : fmt::format("\nthe {} of {}\nlie within {}{}", arcs, list(relation.subjects),
                                                relation.code == "W002" ? "the union of " : "", list(relation.others));
  for (const auto& mutant : audit.mutants) {
    if (is_in(mutant.id, overlap.told_apart_by)) text += "\ntold apart by " + describe_mutant(mutant);
  }
  if (overlap.review == "needs_revalidation") text += "\nits evidence is now " + overlap.evidence;
  return text;
}

}  // namespace

Json audit_json(const Audit& audit) {
  Json json{{"schema", audit_schema}, {"scope", scope_json(audit.scope)}};
  for (const char* list : {"overlaps", "past_overlaps", "tests", "mutants", "arcs", "sources"})
    json[list] = Json::array();
  for (const auto& overlap : audit.overlaps) json["overlaps"].push_back(overlap_json(audit, overlap));
  for (const auto& past : audit.past)
    json["past_overlaps"].push_back(
        {{"id", past.id}, {"code", past.code}, {"regressions", past.tests}, {"baseline", past.state}});
  for (const auto& test : audit.tests) json["tests"].push_back(audited_test_json(test));
  for (const auto& mutant : audit.mutants) json["mutants"].push_back(mutant_json(audit, mutant));
  for (const auto& arc : audit.arcs) json["arcs"].push_back({{"file", arc.file}, {"from", arc.from}, {"to", arc.to}});
  for (const auto& [file, hash] : audit.sources) json["sources"].push_back({{"file", file}, {"sha256", hash}});
  json.update({{"noticed_no_mutant", audit.noticed_no_mutant},
               {"stats", audit.stats},
               {"notes", audit.report.notes},
               {"warnings", audit.report.warnings},
               {"errors", audit.report.errors}});
  return json;
}

void write_audit(Page& page, const Audit& audit) {
  constexpr std::size_t most = 40;
  constexpr std::size_t width = 10;
  std::map<std::string, std::size_t> counts;
  const auto line = [&](const std::string& label, Page::Tone tone, const std::string& text) {
    if (++counts[label] <= most) page.line(label, tone, width, text);
  };
  for (const auto& overlap : audit.overlaps) {
    if (overlap.review != "reviewed") line(overlap.relation.code, Page::Tone::broken, describe_overlap(audit, overlap));
  }
  for (const auto& past : audit.past)
    line("baseline", Page::Tone::quiet, fmt::format("{} {} is {}", past.code, past.id, past.state));
  for (const auto& test : audit.tests) {
    if (test.stability == "unstable") line("unstable", Page::Tone::bad, test.name + ": " + test.stability_detail);
    if (!test.left_out.empty())
      line("left out", exit_code(test.first_run.verdict) == 1 ? Page::Tone::bad : Page::Tone::quiet,
           test.name + ": " + test.left_out);
  }
  for (const auto& row : audit.report.rows) {
    if (exit_code(row.judgement.verdict) == 2)
      line("broken", Page::Tone::broken,
           fmt::format("{} is {}: {}", row.id, to_string(row.judgement.verdict), row.judgement.reason.describe()));
  }
  std::map<std::string, std::size_t> outcomes;
  for (const auto& mutant : audit.mutants) {
    ++outcomes[mutant.outcome];
    if (mutant.outcome == "survived") line("survived", Page::Tone::quiet, describe_mutant(mutant));
  }
  for (const auto& test : audit.tests) {
    if (!is_in(test.name, audit.noticed_no_mutant)) continue;
    const std::string step =
        test.spec.adopted() ? "" : fmt::format("; `pawl rebind {} --pin` adds an assertion", test.name);
    line("unnoticed", Page::Tone::quiet,
         fmt::format("{} met {} and noticed none{}", label_of(test), count_of(test.mutants_met, "mutant"), step));
  }

  Strings notes = audit.report.notes;
  if (std::ranges::any_of(counts, [](const auto& entry) { return entry.second > most; }))
    notes.push_back(fmt::format("only {} lines of each kind are shown; --html and --json have all", most));
  if (!audit.noticed_no_mutant.empty())
    notes.emplace_back("a few mutants say little about a test: each regression was seen to fail with its own bug");
  if (!audit.overlaps.empty())
    notes.emplace_back("equal coverage is not equal value: tests with the same arcs can guard different bugs");
  page.messages(notes, audit.report.warnings, audit.report.errors);

  Strings mutants;
  for (const auto& [outcome, count] : outcomes) mutants.push_back(fmt::format("{} {}", count, outcome));
  const auto reviewed = std::ranges::count(audit.overlaps, "reviewed", &Overlap::review);
  page.line(fmt::format("{}, {}, {}{}{}", count_of(audit.tests.size(), "test"), count_of(audit.arcs.size(), "arc"),
                        count_of(audit.overlaps.size(), "overlap"),
                        reviewed == 0 ? "" : fmt::format(" ({} reviewed)", reviewed),
                        mutants.empty() ? "" : "; mutants: " + join(mutants, ", ")));
}

}  // namespace pawl
