#include "proof/undo_pair.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "proof/undo.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

using Outcome = Evidence::Outcome;
using Likeness = Trials::Likeness;
using Patience = Trials::Patience;
using Hunks = std::vector<PlacedHunk>;

/// A guess at a hunk's place may undo later changes too, which another assertion could see.
Likeness likeness_for(const Hunks& hunks) {
  return std::ranges::all_of(hunks, &PlacedHunk::is_exact) ? Likeness::same_function : Likeness::same_statement;
}

Undo undo_of(const Hunks& hunks) {
  Undo undo;
  for (const auto& placed : hunks) undo.push_back(placed.hunk);
  return undo;
}

/// Records a run without the fix that did not show the bug. `doubt` names a file in which the fix was not found.
void note_miss(Case& one, const Undo& undo, TestRun run, const std::string& doubt) {
  Evidence& evidence = one.evidence;
  evidence = {.pair = Evidence::Pair::undo, .proof = one.claim.proof, .green = evidence.green};
  if (!doubt.empty()) {
    evidence.obstacle = fmt::format("the fix cannot be undone, because its lines in {} were rewritten", doubt);
  } else if (run.ended_green()) {
    evidence.outcome = Outcome::passes_without_fix;
    evidence.proof.undo = undo;
  } else {
    evidence.obstacle =
        (run.failure ? Reason("it fails with " + run.failure->headline()) : run.reason).within("with the fix undone: ");
  }
  evidence.red = std::move(run);
}

std::string first_doubt(const Placement& placement, const std::function<bool(const std::string&)>& matters) {
  Strings files = placement.lost;
  for (const auto& placed : placement.placed) {
    if (!placed.is_exact) files.push_back(placed.hunk.file);
  }
  const auto found = std::ranges::find_if(files, matters);
  return found == files.end() ? "" : *found;
}

/// Looks among the hunks of a fix for the few that each test needs undone. Tests share a run while they agree.
class UndoSearch {
 public:
  UndoSearch(const Trials& trials, const Hunks& hunks, std::size_t budget)
      : trials_(trials), hunks_(hunks), budget_(budget) {}

  /// Returns the run with everything undone, for the cases whose bug no set of hunks brought back.
  std::map<Case*, TestRun> run(Cases open) {
    std::map<Case*, TestRun> missed;
    for (const auto& start : starting_sets()) {
      if (open.empty()) break;
      const bool is_first = missed.empty();
      std::vector<TestRun> runs = run_with(start, open, is_first ? Patience::usual : Patience::short_always);
      Cases red;
      for (std::size_t i = 0; i < open.size(); ++i) {
        if (trials_.shows_bug(open[i]->claim, runs[i], likeness_for(pick(hunks_, start)))) {
          red.push_back(open[i]);
          last_red_[open[i]] = std::move(runs[i]);
        } else if (is_first) {
          missed[open[i]] = std::move(runs[i]);
        }
      }
      if (!red.empty())
        shrink(red, start, trials_.options.wants_undo ? pieces_of(start) : std::vector<Positions>(), budget_);
      // Undoing less helps a test that broke, but not one that passed.
      const bool has_more = start.size() < hunks_.size() && is_first;
      std::erase_if(open, [&](Case* one) { return proved_.contains(one) || (missed[one].ended_green() && !has_more); });
    }
    std::erase_if(missed, [&](const auto& entry) { return proved_.contains(entry.first); });
    return missed;
  }

 private:
  [[nodiscard]] Positions all_that(const std::function<bool(std::size_t)>& test) const {
    Positions chosen;
    for (std::size_t i = 0; i < hunks_.size(); ++i) {
      if (test(i)) chosen.push_back(i);
    }
    return chosen;
  }

  /// Later code often needs what the fix added, so the sets that leave additions alone come early.
  [[nodiscard]] std::vector<Positions> starting_sets() const {
    std::vector<Positions> sets;
    const auto add = [&](const std::function<bool(std::size_t)>& test) {
      if (const Positions set = all_that(test); !set.empty() && !is_in(set, sets) && sets.size() < budget_)
        sets.push_back(set);
    };
    add([&](std::size_t i) { return hunks_[i].hunk.scope != Hunk::Scope::added_file; });
    add([](std::size_t) { return true; });
    add([&](std::size_t i) { return hunks_[i].is_exact && hunks_[i].hunk.scope != Hunk::Scope::added_file; });
    add([&](std::size_t i) { return !hunks_[i].hunk.buggy.empty(); });
    for (const auto& one : hunks_) add([&](std::size_t i) { return hunks_[i].hunk.file == one.hunk.file; });
    for (std::size_t k = 0; k < hunks_.size(); ++k) add([&](std::size_t i) { return i == k; });
    for (std::size_t k = 0; k < hunks_.size(); ++k) add([&](std::size_t i) { return i != k; });
    return sets;
  }

  /// What to try without, in order: the additions of each file, which define what its other hunks use, then those.
  [[nodiscard]] std::vector<Positions> pieces_of(const Positions& set) const {
    std::vector<Positions> pieces;
    for (const auto& [key, members] :
         group_by(set, [&](std::size_t i) { return std::pair(!hunks_[i].hunk.buggy.empty(), hunks_[i].hunk.file); }))
      pieces.push_back(pick(set, members));
    return pieces;
  }

  [[nodiscard]] std::vector<TestRun> run_with(const Positions& set, const Cases& cases, Patience patience) const {
    return trials_.run(trials_.tree.trial(apply_undo(trials_.tree, pick(hunks_, set))), cases, patience);
  }

  /// A test may swallow the error from a name that is gone, and fail just as it does with its bug.
  [[nodiscard]] bool leaves_name_undefined(const Positions& set) const {
    for (const auto& [file, undone] : apply_undo(trials_.tree, pick(hunks_, set))) {
      Language* language = undone.is_file() ? trials_.tools.language_of(file) : nullptr;
      if (language == nullptr) continue;
      const std::set<std::string> names = language->undefined_names(undone.bytes);
      if (!names.empty() && !std::ranges::includes(language->undefined_names(trials_.tree.state(file).bytes), names))
        return true;
    }
    return false;
  }

  void shrink(const Cases& cases, const Positions& set, std::vector<Positions> pieces, std::size_t budget) {
    if (cases.empty()) return;
    if (pieces.empty() || budget <= 1 || set.size() == 1) return accept(cases, set);
    const Positions piece = pieces.front();
    pieces.erase(pieces.begin());
    const Positions smaller = where(set, [&](std::size_t i) { return !is_in(i, piece); });
    std::vector<TestRun> runs =
        smaller.empty() ? std::vector<TestRun>(cases.size()) : run_with(smaller, cases, Patience::short_always);
    Cases still_red;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (runs[i].failure && runs[i].failure->key == last_red_[cases[i]].failure.value().key)
        still_red.push_back(cases[i]);
    }
    if (!still_red.empty() && leaves_name_undefined(smaller) && !leaves_name_undefined(set)) still_red.clear();
    shrink(still_red, smaller, pieces, budget - 1);
    if (const auto middle = piece.begin() + static_cast<std::ptrdiff_t>(piece.size() / 2); piece.size() > 1)
      pieces.insert(pieces.begin(), {{piece.begin(), middle}, {middle, piece.end()}});
    shrink(where(cases, [&](Case* one) { return !is_in(one, still_red); }), set, pieces, budget - 1);
  }

  void accept(const Cases& cases, const Positions& set) {
    const bool is_broken = leaves_name_undefined(set);
    for (Case* one : cases) {
      if (is_broken && !is_one_of(one->claim.bug.type, {"NameError", "UnboundLocalError"}) &&
          trials_.options.wants_undo)
        continue;
      one->evidence.proof.undo = undo_of(pick(hunks_, set));
      trials_.prove(*one, Evidence::Pair::undo, last_red_[one]);
      proved_.insert(one);
    }
  }

  const Trials& trials_;
  const Hunks& hunks_;
  std::size_t budget_;
  std::map<Case*, TestRun> last_red_;
  std::set<Case*> proved_;
};

/// How many runs may go into making an undo small. A whole suite can take minutes.
std::size_t search_budget(bool builds, const Cases& cases) {
  const bool is_slow = std::ranges::any_of(cases, [](const Case* one) { return one->evidence.green.seconds > 30; });
  return is_slow ? 1 : builds ? 8 : 32;
}

bool is_product(const Workspace& tree, const Cases& cases, const std::string& file) {
  const auto binds = [&](const Case* one) { return one->claim.test.binding.files.contains(file); };
  return !is_regression_file(tree.config, file) && file != config_file && std::ranges::none_of(cases, binds);
}

}  // namespace

void try_stored_undo(const Trials& trials, const Undo& undo, const Cases& cases) {
  const Placement placement = place_undo(trials.tree, undo);
  const std::string doubt = first_doubt(placement, [](const std::string&) { return true; });
  std::vector<TestRun> runs(cases.size());
  if (!placement.placed.empty())
    runs = trials.run(trials.tree.trial(apply_undo(trials.tree, placement.placed)), cases, Patience::usual);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Case& one = *cases[i];
    const Likeness likeness = doubt.empty() ? Likeness::same_function : Likeness::same_statement;
    if (!trials.shows_bug(one.claim, runs[i], likeness)) {
      note_miss(one, undo, std::move(runs[i]), doubt);
      continue;
    }
    one.evidence.proof = one.claim.proof;
    one.evidence.proof.undo = undo_of(placement.placed);
    trials.prove(one, Evidence::Pair::undo, std::move(runs[i]));
  }
}

void try_undoing(const Trials& trials, const Change& fix, const Cases& cases) {
  const Workspace& tree = trials.tree;
  const Manifest& first = cases.front()->claim.test;
  const Framework& framework = trials.tools.framework(first);
  // A build file often gains the test along with the fix, and prose is hardly ever read, so both are undone only if
  // nothing else is.
  Undo code;
  Undo rest;
  Strings binary;
  for (const auto& file : trials.history.files_of(fix)) {
    if (tree.config.layout.is_test_side(file)) continue;
    FileState before = trials.history.state(fix.before, file);
    FileState after = trials.history.state(fix.after, file);
    if (const auto product = trials.tools.product_in(file, after.bytes)) {
      before.bytes = trials.tools.product_in(file, before.bytes).value_or("");
      after.bytes = *product;
    } else if (!is_product(tree, cases, file)) {
      continue;
    }
    const bool is_code = !framework.is_build_file(tree, first, file) && !is_document(file);
    const auto hunks = hunks_between(file, before, after);
    if (hunks) append(is_code ? code : rest, *hunks);
    if (!hunks && is_code) binary.push_back(file);
  }
  Undo all = code;
  append(all, rest);
  Cases open = cases;
  for (const Undo* undo : {&code, &all}) {
    if (undo == &all && rest.empty()) break;
    Placement placement = place_undo(tree, *undo);
    append(placement.lost, binary);
    // Where the fix changed code, lines that are lost in other files are most likely a changelog's.
    const auto is_code = [&](const std::string& file) { return trials.tools.language_of(file) != nullptr; };
    const bool has_code = std::ranges::any_of(code, is_code, &Hunk::file);
    const std::string doubt =
        first_doubt(placement, [&](const std::string& file) { return !has_code || is_code(file); });
    auto missed =
        UndoSearch(trials, placement.placed, search_budget(framework.builds(tree.config, first), open)).run(open);
    std::erase_if(open, [&](Case* one) { return !placement.placed.empty() && !missed.contains(one); });
    for (Case* one : undo == &code || code.empty() ? open : Cases()) {
      if (all.empty() && binary.empty())
        missed[one].reason = "the fix changed no file of the product, so there is nothing to undo";
      note_miss(*one, undo_of(placement.placed), missed[one], doubt);
    }
  }
}

EarlierRun run_earlier_undone(const Trials& trials, const Undo& undo, const Case& one) {
  Case earlier = one;
  earlier.claim.test = one.claim.earlier.value().test;
  const auto run_undone = [&](const Workspace& tree) {
    const Placement placement = place_undo(tree, undo);
    if (!placement.is_exact()) return TestRun();
    return trials.run(tree.trial(apply_undo(tree, placement.placed)), {&earlier}, Patience::usual).front();
  };
  const TestRun run = run_undone(trials.earlier_tree(one.claim));
  if (run.ended_green()) return EarlierRun::passed;
  if (trials.shows_bug(earlier.claim, run, Likeness::same_function)) return EarlierRun::failed;
  // The earlier test needs the earlier code, as after a rename.
  Workspace then = trials.tree.trial(trials.history.overlay_of(one.claim.earlier->commit));
  return run_undone(then).ended_green() ? EarlierRun::passed : EarlierRun::failed_on_earlier_code;
}

}  // namespace pawl
