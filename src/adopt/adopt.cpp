#include "adopt/adopt.hpp"

#include <fmt/format.h>

#include "check/fix_undo.hpp"
#include "check/hand_written.hpp"
#include "frameworks/judge.hpp"
#include "proof/boundaries.hpp"

namespace pawl {
namespace {

using Outcome = Evidence::Outcome;

/// Before `fix`, or before the commit that added the test, or at HEAD if the test is not committed.
Proof where_it_should_fail(const Services& services, const TestSpec& test, std::optional<std::string> fix) {
  const Git& git = *services.history.git();
  std::map<std::string, bool> by_blob;
  TestReader& reader = services.tools.reader(test);
  const std::string today = services.workspace.read(test.test.file).value_or("");
  // A test that is a whole file, or whose name its runner puts together, dates from the last change to that file.
  const bool is_named = !reader.is_whole_file(test.test) &&
                        (test.framework != "runner" || reader.find_definition(today, test.test) != std::string::npos);
  const auto holds_test = [&](const std::string& text) {
    if (is_named) return reader.find_definition(text, test.test) != std::string::npos;
    const auto body_of = [&](const std::string& version) {
      return reader.list_tests(test.test.file, version).at(0).body;
    };
    return body_of(text) == body_of(today);
  };
  const auto has_test = [&](const std::string& commit) {
    const auto [entry, is_new] = by_blob.try_emplace(git.blob_at(commit, test.test.file).value_or(""), false);
    if (is_new && !entry->first.empty()) entry->second = holds_test(git.read_blob(entry->first).value_or(""));
    return entry->second;
  };
  if (!fix) fix = services.history.commit_that_added(has_test);
  if (!fix) return {git.resolve("HEAD").value_or(""), true, ""};
  const Strings parents = git.parents(*fix);
  return {parents.empty() ? "" : parents.front(), true, *fix};
}

/// For a test that still fails on the commit that added it: the first later change with which it passes.
std::optional<Proof> find_later_fix(const Services& services, const Candidate& candidate) {
  const std::string& added = candidate.claim.proof.fix;
  Claim claim = candidate.claim;
  claim.green = candidate.evidence.green;
  const auto presence_on = [&](const std::string& commit) {
    const TestRun run = services.prover.run_on(services.workspace, commit, {claim}).front();
    return run.ended_green() ? Presence::no_bug : Presence::bug;
  };
  if (added.empty() || is_in(candidate.evidence.outcome, std::array{Outcome::fails_today, Outcome::flaky}) ||
      presence_on(added) == Presence::no_bug)
    return std::nullopt;
  Strings line = services.history.line_from(added);
  line.emplace_back();
  const auto look = [&](std::size_t position, const Positions&) { return std::vector{presence_on(line[position])}; };
  const Boundary boundary = find_boundaries({0}, {0, line.size() - 1}, Presence::bug, look).at(0);
  return Proof{line[boundary.low], true, line[boundary.high]};
}

Choice choice_of(const Services& services, const Strings& names, const TestRef& test) {
  Choice choice = Choice::folders;
  for (const auto& name : names) {
    if (parse_folder(services.workspace, name)) continue;
    const TestRef given = parse_test_name(services, name);
    if (given == test) return Choice::tests;
    if (given.file == test.file && given.name.empty()) choice = Choice::files;
  }
  return choice;
}

/// What to change in a test that passes without the fix that it was named for.
Reason explain_blindness(const Services& services, const Candidate& candidate) {
  const Workspace tree = services.workspace.trial();
  const Change change{candidate.claim.proof.commit, candidate.claim.proof.fix};
  const FixUndo fix = undo_on_todays_code(services, change, product_files(services, change));
  if (fix.hunks.empty())
    return {"",
            fix.parts == 0 ? "name the commit that changed the product" : "make it fail on the commit before the fix"};
  const FixUndo core{fix.beyond({}).empty() ? fix.hunks : fix.beyond({})};
  const std::string lines = "\n" + show_undo(core.undo(), 12);
  const TestRun run =
      services.tools.traits(candidate.test()).has_coverage()
          ? services.tools.run(tree, single_jobs(tree.config, {&candidate.test()}), {.coverage = true}).front()
          : TestRun();
  if (!run.ended_green() || run.coverage.opaque)
    return {": it does not reach these lines, or sees no difference" + lines,
            "give it an input for which these lines decide the result, and assert that result"};
  // Loading a file runs the head of each function, which is not to reach it.
  const bool is_at_top =
      std::ranges::all_of(core.hunks, [](const PlacedHunk& one) { return names_defined_in(one.hunk.fixed).empty(); });
  const bool reaches = std::ranges::any_of(core.aim().lines, [&](const auto& file) {
    const auto is_among = [&](const LinesByFile& executed) {
      return executed.contains(file.first) &&
             std::ranges::any_of(file.second, [&](int line) { return executed.at(file.first).contains(line); });
    };
    return is_among(run.coverage.lines) || (is_at_top && is_among(run.coverage.lines_at_start));
  });
  if (reaches)
    return {": it reaches these lines, and sees no difference" + lines,
            "choose an input for which the old and the new lines differ, and assert the result"};
  return {": it does not reach these lines" + lines, "call the code with an input that gets there"};
}

void report_on(const Services& services, const Candidate& candidate, bool has_named_fix, Findings& result) {
  const TestSpec& test = candidate.test();
  const Evidence& evidence = candidate.evidence;
  if (!evidence.holds()) {
    const bool is_wrong_commit =
        evidence.outcome == Outcome::passes_without_fix || evidence.outcome == Outcome::fails_with_fix;
    Reason reason = explain(candidate.claim, evidence, services.layout());
    if (has_named_fix && evidence.outcome == Outcome::passes_without_fix) {
      reason = explain_blindness(services, candidate).within("it passes without the fix");
    } else if (is_wrong_commit) {
      reason.next =
          has_named_fix ? "check that this commit is the fix" : "name the commit that fixed its bug with --fix";
    }
    return result.findings.push_back(refusal(test, reason));
  }
  const Signature& failure = evidence.red.failure.value();
  const bool may_lack = services.tools.framework(test).lacks_name(failure) != Framework::Lack::no;
  if (may_lack && test.is_own_failure(failure, services.layout())) {
    result.warnings.push_back(Error(fmt::format("{} fails before the fix in its own code, with {}: {}",
                                                test.test.label(), failure.type, shorten(failure.message, 200)),
                                    "check that this is the bug, and not just something that the fix added")
                                  .describe());
  }
}

}  // namespace

Findings adopt_tests(const Services& services, const Strings& names, const AdoptOptions& options) {
  services.history.require_git("adopting a test");
  const auto fix =
      options.fix.empty() ? std::nullopt : std::optional(services.history.require_commit("--fix", options.fix));
  Findings result;
  Adoption adoption(services, options, result);
  std::vector<Candidate> candidates;
  std::map<std::string, Strings> names_by_file;
  for (const auto& name : names)
    names_by_file[parse_folder(services.workspace, name) ? "" : parse_test_name(services, name).file].push_back(name);
  for (const auto& test : bind_hand_written(services, names)) {
    const Manifest* known = adoption.guarding(test.test, std::nullopt);
    const Proof proof = known != nullptr && !fix ? Proof() : where_it_should_fail(services, test, fix);
    if (known != nullptr &&
        (proof.commit.empty() || adoption.guarding(test.test, Change{proof.commit, proof.fix}) != nullptr)) {
      result.findings.push_back(finding_of(*known));
    } else if (proof.commit.empty()) {
      result.findings.push_back(
          refusal(test, {"this clone has no commit before its fix", "fetch the history, or name the fix with --fix"}));
    } else {
      candidates.push_back(
          {{.test = test, .proof = proof}, choice_of(services, names_by_file[test.test.file], test.test)});
    }
  }
  adoption.prove(services, candidates, false);
  for (auto& candidate : candidates) {
    const auto later = fix || candidate.evidence.holds() ? std::nullopt : find_later_fix(services, candidate);
    if (!later) continue;
    std::vector<Candidate> again{{{.test = candidate.test(), .proof = *later}}};
    adoption.prove(services, again, true);
    if (again.front().evidence.holds()) candidate = again.front();
  }
  const std::size_t deselected = std::erase_if(candidates, [](const Candidate& one) { return one.is_deselected(); });
  if (deselected > 0)
    result.notes.push_back(count_of(deselected, "test") +
                           " that the project's settings deselect left out; name one to adopt it");
  for (const auto& candidate : candidates) {
    const Manifest* known =
        candidate.evidence.holds() || fix ? nullptr : adoption.guarding(candidate.test().test, std::nullopt);
    known != nullptr ? result.findings.push_back(finding_of(*known))
                     : report_on(services, candidate, fix.has_value(), result);
  }
  adoption.keep(candidates);
  return result;
}

}  // namespace pawl
