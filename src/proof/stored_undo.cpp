#include "proof/stored_undo.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "failure/wrong_value.hpp"
#include "frameworks/judge.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

/// The line on which a check stands in some version of its file, or 0.
int line_of_check(const Strings& lines, const std::string& check) {
  const Strings wanted = terms_of(check);
  for (std::size_t i = 0; i < lines.size() && !wanted.empty(); ++i) {
    if (trim(lines[i]).starts_with(wanted.front()) && terms_of(statement_on(lines, static_cast<int>(i) + 1)) == wanted)
      return static_cast<int>(i) + 1;
  }
  return 0;
}

/// Whether the strings and numbers of a check that is gone are still somewhere in the code of its file.
bool has_inputs_of(const Strings& lines, const std::string& check) {
  static const RE2 literal(R"re("((?:\\.|[^"\\])+)"|'((?:\\.|[^'\\])+)'|\b(\d\d+)\b)re", RE2::Latin1);
  const std::string code = join(
      where(lines, [](std::string_view line) { return !trim(line).starts_with('#') && !trim(line).starts_with("//"); }),
      "\n");
  re2::StringPiece rest(check);
  for (std::string one, other, number; RE2::FindAndConsume(&rest, literal, &one, &other, &number);) {
    if (!contains(code, one.append(other).append(number))) return false;
  }
  return true;
}

/// What one part of an undo showed.
struct Part {
  int number;
  Placement placement;
  Symptoms symptoms;
  TestRun run = {};

  [[nodiscard]] bool is_reverted() const {
    return placement.is_exact() && std::ranges::all_of(placement.placed, &PlacedHunk::is_undone);
  }
  [[nodiscard]] bool is_usable() const { return !std::ranges::all_of(placement.placed, &PlacedHunk::is_undone); }
};

std::vector<Part> place_parts(const Trials& trials, const Claim& claim, LaterEdits later) {
  std::vector<Part> parts;
  const Symptoms symptoms = symptoms_of(trials, claim);
  for (const auto& group : group_by(claim.proof.undo, [](const Hunk& hunk) { return hunk.part; })) {
    parts.push_back({group.first, place_undo(trials.tree, pick(claim.proof.undo, group.second), later),
                     where(symptoms, [&](const Symptom& one) { return one.part == group.first; })});
  }
  return parts;
}

/// Whether the run failed as the bug could. A stale undo may break the code in some other way.
bool is_in_character(const Trials& trials, const Claim& claim, const Part& part) {
  const bool is_exact = part.placement.is_exact();
  if (claim.proof.symptoms.empty() || claim.any_assertion)
    return trials.shows_bug(claim, part.run, is_exact ? Likeness::same_function : Likeness::same_statement);
  if (unmatched(part.symptoms, part.run.symptoms).size() < part.symptoms.size()) return true;
  return !trials.lacks_name(claim, part.run) && std::ranges::any_of(part.run.symptoms, [&](const Symptom& seen) {
    return seen.is_check && std::ranges::any_of(part.symptoms, [&](const Symptom& recorded) {
             return recorded.is_check && recorded.failure.kind == seen.failure.kind &&
                    (is_exact || recorded.check == seen.check);
           });
  });
}

Reason why_unusable(const Part& part) {
  Strings files = part.placement.lost;
  for (const auto& placed : part.placement.placed) {
    if (!placed.is_exact) files.push_back(placed.hunk.file);
  }
  if (!files.empty())
    return fmt::format("the fix cannot be undone, because its lines in {} were rewritten", files.front());
  const TestRun& run = part.run;
  return with_refused_write(run.failure ? "it fails with " + run.failure->headline() : run.reason, run)
      .within("with the fix undone: ");
}

Attempt conclude(const Trials& trials, const Claim& claim, const std::vector<Part>& parts) {
  Attempt attempt{.pair = Attempt::Pair::undo, .proof = {claim.proof.commit, claim.proof.on_commit, claim.proof.fix}};
  if (const auto reverted = std::ranges::find_if(parts, &Part::is_reverted); reverted != parts.end()) {
    attempt.outcome = Outcome::fix_reverted;
    attempt.proof.undo = where(claim.proof.undo, [&](const Hunk& hunk) { return hunk.part == reverted->number; });
    return attempt;
  }
  const bool compares_symptoms = !claim.proof.symptoms.empty() && !claim.any_assertion;
  attempt.has_compared_symptoms = true;
  bool has_red = false;
  Undo without_effect;
  for (const Part& part : parts) {
    const bool is_red = is_in_character(trials, claim, part);
    if (is_red) {
      if (!std::exchange(has_red, true)) attempt.red = part.run;
      append(attempt.proof.undo, undo_of(part.placement.placed));
      for (Symptom seen : part.run.symptoms) {
        seen.part = part.number;
        attempt.proof.symptoms.push_back(std::move(seen));
      }
    }
    // A guess at a hunk's place can help to show a bug, but never that a test is blind.
    const bool passes = part.run.ended_green() && part.placement.is_exact();
    if (passes) append(without_effect, undo_of(part.placement.placed));
    if (compares_symptoms && (is_red || passes || part.run.failure))
      append(attempt.lost, find_lost(trials, claim, part.symptoms, part.run));
  }
  if (has_red) {
    attempt.outcome = attempt.lost.empty() ? Outcome::proved : Outcome::symptom_lost;
    return attempt;
  }
  attempt.red = parts.front().run;
  attempt.obstacle = why_unusable(parts.front());
  attempt.proof.undo = without_effect.empty() ? undo_of(parts.front().placement.placed) : without_effect;
  if (!without_effect.empty()) attempt.outcome = Outcome::passes_without_fix;
  return attempt;
}

}  // namespace

Symptoms symptoms_of(const Trials& trials, const Claim& claim) {
  if (!claim.proof.symptoms.empty()) return claim.proof.symptoms;
  return {{"", claim.bug,
           claim.test.adopted() && !claim.bug.file.empty() &&
               claim.test.is_own_failure(claim.bug, trials.tree.config.layout)}};
}

Symptoms find_lost(const Trials& trials, const Claim& claim, const Symptoms& recorded, const TestRun& run) {
  std::map<Strings, Strings> texts;
  const auto lines_at = [&](const std::string& commit, const std::string& file) -> const Strings& {
    const auto [text, is_new] = texts.try_emplace({commit, file});
    if (is_new)
      text->second = split_lines(clean_text(commit.empty() ? trials.tree.state(file).bytes
                                                           : trials.history.git()->read(commit, file).value_or("")));
    return text->second;
  };
  // Any check may see False or 0. Then the check that saw it must not be just an older neighbour of the recorded one.
  const auto how = [&](const Symptom& one, const Symptom& seen) {
    const Match found = match(one, seen);
    if (found != Match::likely || !one.is_check || !is_commonplace(one.value)) return found;
    const Strings& today = lines_at("", seen.failure.file);
    const bool was_neighbour = std::ranges::any_of(claim.earlier, [&](const Claim::Earlier& earlier) {
      const Strings& then = lines_at(earlier.commit, one.failure.file);
      return line_of_check(then, one.check) > 0 && line_of_check(then, seen.check) > 0;
    });
    // As in t.Fatal("..."), whose text is no input.
    const bool is_just_a_message = one.value.empty() && RE2::FullMatch(one.check, R"([\w.]+\("[^"]*"\);?)");
    return was_neighbour || (!is_just_a_message && !has_inputs_of(today, one.check)) ? Match::none : found;
  };
  return where(unmatched(recorded, run.symptoms, how), [&](const Symptom& one) {
    return std::ranges::none_of(run.symptoms, [&](const Symptom& seen) {
      return one.is_check && seen.is_check && seen.test_case == one.test_case &&
             seen.failure.function == one.failure.function &&
             line_of_check(lines_at("", seen.failure.file), one.check) > seen.failure.line;
    });
  });
}

Attempts try_stored_undos(const Trials& trials, const Claims& claims, LaterEdits later) {
  std::vector<std::vector<Part>> parts(claims.size());
  std::vector<UndoneRun> runs;
  std::vector<Part*> owners;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    parts[i] = place_parts(trials, claim, later);
    // Among other undos a test may fail in more ways, which must not be recorded.
    const bool records =
        trials.options.wants_undo && claim.test.adopted() && (claim.is_edited || claim.proof.symptoms.empty());
    for (Part& part : parts[i]) {
      if (!part.is_usable()) continue;
      runs.push_back({&claim, std::make_shared<Hunks>(part.placement.placed), records ? Symptoms() : part.symptoms,
                      !part.placement.is_exact()});
      owners.push_back(&part);
    }
  }
  // A bug that shows only now and then gets more than one chance.
  for (int round = 0; round < trials.tree.config.replays && !runs.empty(); ++round) {
    std::vector<TestRun> results = run_undone(trials, runs);
    for (std::size_t i = 0; i < runs.size(); ++i) owners[i]->run = std::move(results[i]);
    const Positions green = where(all_positions(runs.size()), [&](std::size_t i) {
      return owners[i]->run.ended_green() && owners[i]->placement.is_exact();
    });
    runs = pick(runs, green);
    owners = pick(owners, green);
    for (auto& run : runs) run.symptoms.clear();
  }
  Attempts attempts;
  for (std::size_t i = 0; i < claims.size(); ++i) attempts.push_back(conclude(trials, *claims[i], parts[i]));
  return attempts;
}

}  // namespace pawl
