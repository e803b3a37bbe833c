#include "proof/undo_search.hpp"

namespace pawl {
namespace {

/// A test, some hunks, and its run with those undone.
struct Found {
  std::size_t claim;
  Positions set;
  TestRun red;
};

bool fails_alike(const TestRun& with_fewer, const TestRun& red) {
  return with_fewer.failure && with_fewer.failure->key == red.failure.value().key &&
         unmatched(with_fewer.symptoms, red.symptoms, Match::certain).empty();
}

/// How many runs one step of a search may take.
std::size_t budget_of(const ProofContext& context, const Hunks& hunks, const Claims& claims) {
  // A whole suite can take minutes.
  if (std::ranges::any_of(claims, [](const Claim* claim) { return claim->green.seconds > 30; })) return 1;
  const auto is_compiled = [&](const PlacedHunk& one) { return context.tools.is_compiled(one.hunk.file); };
  return context.builds(*claims.front()) || std::ranges::any_of(hunks, is_compiled) ? 8 : 32;
}

/// Tests share a run while they agree.
class UndoSearch {
 public:
  UndoSearch(const ProofContext& context, const Hunks& hunks, const Claims& claims)
      : context_(context), hunks_(hunks), claims_(claims), budget_(budget_of(context, hunks, claims)) {}

  Attempts run(const std::vector<Positions>& starts) {
    Attempts attempts(claims_.size(), {.pair = Attempt::Pair::undo});
    Positions open = all_positions(claims_.size());
    for (std::size_t turn = 0; turn < std::min(starts.size(), budget_) && !open.empty(); ++turn) {
      const Positions& start = starts[turn];
      const bool is_exact = std::ranges::all_of(pick(hunks_, start), &PlacedHunk::is_exact);
      std::vector<Found> red;
      for (Found& one :
           run_with(start, open,
                    turn == 0 ? ProofContext::Limit::short_for_new_bug : ProofContext::Limit::short_unless_hang)) {
        if (turn == 0) attempts[one.claim].red = one.red;
        // A guess at a hunk's place may undo later changes too, which another assertion could see.
        if (context_.shows_bug(*claims_[one.claim], one.red,
                               is_exact ? Likeness::same_function : Likeness::same_statement))
          red.push_back(std::move(one));
      }
      // Each run of a test that hangs takes its whole limit.
      const auto hangs = [](const Found& one) { return one.red.outcome == TestRun::Outcome::timed_out; };
      if (std::ranges::any_of(red, hangs)) budget_ = std::min<std::size_t>(budget_, 3);
      std::vector<Found> small = context_.options.wants_undo ? cut_down(std::move(red), start) : std::move(red);
      std::erase_if(small, [&](const Found& one) { return context_.options.wants_undo && is_broken(one); });
      for (const Found& one : small) {
        Proof proof = claims_[one.claim]->proof;
        proof.undo = undo_of(pick(hunks_, one.set));
        attempts[one.claim] = proved_by(*claims_[one.claim], Attempt::Pair::undo, proof, one.red);
      }
      if (context_.options.wants_undo) add_parts(start, small, attempts);
      // Undoing less helps a test that broke, but not one that passed.
      const bool has_more = turn == 0 && start.size() < hunks_.size();
      std::erase_if(open,
                    [&](std::size_t i) { return attempts[i].holds() || (attempts[i].red.ended_green() && !has_more); });
    }
    return attempts;
  }

 private:
  /// What to try without, in order: the additions of each file, which define what its other hunks use, then those.
  [[nodiscard]] std::vector<Positions> pieces_of(const Positions& set) const {
    std::vector<Positions> pieces;
    for (const auto& [key, members] :
         group_by(set, [&](std::size_t i) { return std::pair(!hunks_[i].hunk.buggy.empty(), hunks_[i].hunk.file); }))
      pieces.push_back(pick(set, members));
    return pieces;
  }

  [[nodiscard]] std::vector<Found> run_with(const Positions& set, const Positions& open,
                                            ProofContext::Limit limit = ProofContext::Limit::short_unless_hang) const {
    const auto has_red = [&](std::size_t i) { return claims_[i]->red.failure.has_value(); };
    if (set.size() == hunks_.size() && std::ranges::all_of(open, has_red)) {
      std::vector<Found> known;
      for (const std::size_t i : open) known.push_back({i, set, claims_[i]->red});
      return known;
    }
    std::map<std::size_t, TestRun>& seen = runs_[set];
    const Positions unseen = where(open, [&](std::size_t i) { return !set.empty() && !seen.contains(i); });
    std::vector<TestRun> runs =
        context_.run(context_.tree.trial(apply_undo(context_.tree, pick(hunks_, set))), pick(claims_, unseen), {limit});
    for (std::size_t k = 0; k < unseen.size(); ++k) seen[unseen[k]] = std::move(runs[k]);
    std::vector<Found> found;
    for (const std::size_t i : open) found.push_back({i, set, seen[i]});
    return found;
  }

  static Positions claims_of(const std::vector<Found>& found) {
    Positions claims;
    for (const Found& one : found) claims.push_back(one.claim);
    return claims;
  }

  /// A test may swallow the error from a name that is gone, and fail just as it does with its bug.
  [[nodiscard]] bool leaves_name_undefined(const Positions& set) const {
    for (const auto& [file, undone] : apply_undo(context_.tree, pick(hunks_, set))) {
      Language* language = undone.is_file() ? context_.tools.language_of(file) : nullptr;
      if (language == nullptr) continue;
      const std::set<std::string> names = language->undefined_names(undone.bytes);
      if (!names.empty() && !std::ranges::includes(language->undefined_names(context_.tree.state(file).bytes), names))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool is_broken(const Found& one) const {
    return !is_one_of(claims_[one.claim]->bug.type, {"NameError", "UnboundLocalError"}) &&
           leaves_name_undefined(one.set);
  }

  /// Of a large change, such as a merge, most often one file is the fix. The others may not run without each other.
  [[nodiscard]] std::vector<Found> cut_down(std::vector<Found> red, const Positions& set) const {
    std::vector<Found> found;
    const auto files = group_by(set, [&](std::size_t i) { return hunks_[i].hunk.file; });
    const bool is_large = set.size() > budget_ && files.size() > 1 && files.size() <= budget_;
    for (const auto& [file, members] : is_large ? files : decltype(files)()) {
      const Positions own = pick(set, members);
      if (red.empty() || leaves_name_undefined(own)) continue;
      std::vector<Found> still_red;
      std::vector<Found> others;
      std::vector<Found> runs = run_with(own, claims_of(red));
      for (std::size_t i = 0; i < red.size(); ++i)
        fails_alike(runs[i].red, red[i].red) ? still_red.push_back(std::move(runs[i]))
                                             : others.push_back(std::move(red[i]));
      append(found, shrink(std::move(still_red), pieces_of(own), budget_));
      red = std::move(others);
    }
    append(found, shrink(std::move(red), pieces_of(set), budget_));
    return found;
  }

  /// All of `red` have the same set. A smaller one has to give the very failure, or it would be some other bug.
  [[nodiscard]] std::vector<Found> shrink(std::vector<Found> red, std::vector<Positions> pieces,
                                          std::size_t budget) const {
    if (red.empty() || pieces.empty() || budget <= 1 || red.front().set.size() == 1) return red;
    const Positions piece = pieces.front();
    pieces.erase(pieces.begin());
    const Positions set = red.front().set;
    const Positions smaller = where(set, [&](std::size_t i) { return !is_in(i, piece); });
    std::vector<Found> runs = run_with(smaller, claims_of(red));
    const bool breaks = std::ranges::any_of(runs, [](const Found& one) { return one.red.failure.has_value(); }) &&
                        leaves_name_undefined(smaller) && !leaves_name_undefined(set);
    std::vector<Found> still_red;
    std::vector<Found> others;
    for (std::size_t i = 0; i < red.size(); ++i) {
      const bool is_same = !breaks && fails_alike(runs[i].red, red[i].red);
      is_same ? still_red.push_back(std::move(runs[i])) : others.push_back(std::move(red[i]));
    }
    std::vector<Found> found = shrink(std::move(still_red), pieces, budget - 1);
    if (const auto middle = piece.begin() + static_cast<std::ptrdiff_t>(piece.size() / 2); piece.size() > 1)
      pieces.insert(pieces.begin(), {{piece.begin(), middle}, {middle, piece.end()}});
    append(found, shrink(std::move(others), pieces, budget - 1));
    return found;
  }

  /// Whether the run shows a further effect of the fix, and not just code that is half undone.
  [[nodiscard]] bool is_further_effect(const Found& one, const Attempt& known) const {
    const Symptoms& seen = one.red.symptoms;
    const auto is_plausible = [&](const Symptom& symptom) {
      const Signature& failure = symptom.failure;
      return failure.type == known.red.failure.value().type ||
             (failure.kind != FailureKind::timeout &&
              context_.framework(*claims_[one.claim]).lacks_name(failure) == Framework::Lack::no);
    };
    // Two inputs may crash in one place, while one check that sees one value has nothing more to say.
    const bool is_news = !unmatched(seen, known.proof.symptoms, Match::certain).empty() ||
                         std::ranges::none_of(seen, &Symptom::is_check);
    return !seen.empty() && std::ranges::all_of(seen, is_plausible) && is_news && !is_broken(one);
  }

  /// A first failure hides the checks after it, so each further part of the fix has to be undone by itself.
  void add_parts(const Positions& whole, const std::vector<Found>& found, Attempts& attempts, int part = 1) const {
    constexpr int most_parts = 6;
    const auto hand_written = where(found, [&](const Found& one) { return claims_[one.claim]->test.adopted(); });
    for (const auto& group : group_by(hand_written, [](const Found& one) { return one.set; })) {
      const Positions rest = where(whole, [&](std::size_t i) { return !is_in(i, group.first) && hunks_[i].is_exact; });
      Positions open = claims_of(pick(hand_written, group.second));
      std::vector<Positions> sets{rest};
      for (const std::size_t i : rest.size() > 1 ? rest : Positions()) sets.push_back({i});
      for (std::size_t turn = 0;
           turn < std::min(sets.size(), budget_ / 2) && !rest.empty() && part < most_parts && !open.empty(); ++turn) {
        std::vector<Found> red;
        for (Found& one : run_with(sets[turn], open)) {
          const bool is_effect = is_further_effect(one, attempts[one.claim]);
          if (is_effect || (turn == 0 && one.red.ended_green())) std::erase(open, one.claim);
          if (is_effect) red.push_back(std::move(one));
        }
        red = shrink(std::move(red), pieces_of(sets[turn]), budget_ / 2);
        for (const Found& one : red) {
          Proof& proof = attempts[one.claim].proof;
          for (const std::size_t i : one.set) proof.undo.emplace_back(hunks_[i].hunk).part = part;
          for (const auto& symptom : one.red.symptoms) proof.symptoms.emplace_back(symptom).part = part;
        }
        add_parts(rest, red, attempts, part + 1);
      }
    }
  }

  const ProofContext& context_;
  const Hunks& hunks_;
  const Claims& claims_;
  std::size_t budget_;
  /// By set and claim. The search for further parts meets many sets that the search for the first has tried.
  mutable std::map<Positions, std::map<std::size_t, TestRun>> runs_;
};

}  // namespace

Attempts search_undo(const ProofContext& context, const Hunks& hunks, const std::vector<Positions>& starts,
                     const Claims& claims) {
  return claims.empty() ? Attempts() : UndoSearch(context, hunks, claims).run(starts);
}

std::vector<Positions> likely_sets(const ProofContext& context, const Hunks& hunks, const Claims& claims) {
  const std::size_t enough = budget_of(context, hunks, claims);
  std::vector<Positions> sets;
  const auto add = [&](const std::function<bool(std::size_t)>& test) {
    if (sets.size() == enough) return;
    if (const Positions set = where(all_positions(hunks.size()), test); !set.empty() && !is_in(set, sets))
      sets.push_back(set);
  };
  // Later code often needs what the fix added, so the sets that leave additions alone come early.
  add([&](std::size_t i) { return hunks[i].hunk.scope != Hunk::Scope::added_file; });
  add([](std::size_t) { return true; });
  add([&](std::size_t i) { return hunks[i].is_exact && hunks[i].hunk.scope != Hunk::Scope::added_file; });
  add([&](std::size_t i) { return !hunks[i].hunk.buggy.empty(); });
  for (const auto& one : hunks) add([&](std::size_t i) { return hunks[i].hunk.file == one.hunk.file; });
  // Trying a few of many single hunks would hardly ever meet the right one.
  if (hunks.size() > enough) return sets;
  for (std::size_t k = 0; k < hunks.size(); ++k) add([&](std::size_t i) { return i == k; });
  for (std::size_t k = 0; k < hunks.size(); ++k) add([&](std::size_t i) { return i != k; });
  return sets;
}

Attempts split_undo(const ProofContext& context, const Claims& claims) {
  const Hunks hunks = place_undo(context.tree, claims.front()->proof.undo).placed;
  // Tests that saw the whole undo with no new build will see its parts so. The repeats of the proof have one.
  ProofContext search = context;
  search.options.may_keep_build = std::ranges::all_of(claims, [](const Claim* one) { return one->red.kept_build; });
  return search_undo(search, hunks, {all_positions(hunks.size())}, claims);
}

}  // namespace pawl
