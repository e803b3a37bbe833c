#include "proof/shared_trees.hpp"

#include "base/parallel.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

Strings key_of(const Hunks& hunks) {
  Strings key;
  for (const auto& placed : hunks)
    append(key, Strings{placed.hunk.file, std::to_string(placed.start), join(placed.hunk.fixed, "\n"),
                        join(placed.hunk.buggy, "\n")});
  return key;
}

/// The runs that have the very same hunks.
struct SameUndo {
  Positions runs;
  const Hunks* hunks;
  std::set<std::string> signs = {};  ///< Equal for symptoms that could be taken for each other; "" fits any.
  std::set<const Claim*> claims = {};
  std::optional<std::set<std::string>> loaded = std::set<std::string>();  ///< By its tests, if that is known.
  bool needs_own_tree = false;
  bool is_guess = false;

  void add(const UndoneRun& run) {
    claims.insert(run.claim);
    is_guess = is_guess || run.is_guess;
    for (const auto& symptom : run.symptoms) {
      signs.insert(symptom.is_check ? symptom.value : symptom.failure.type + " in " + symptom.failure.function);
      // A bug that eats time or memory would cost each neighbour its limit too.
      needs_own_tree = needs_own_tree || is_one_of(symptom.failure.type, {"timeout", "out-of-memory"});
    }
    needs_own_tree = needs_own_tree || run.symptoms.empty();
    if (!run.claim->green.loaded_nothing_else) loaded.reset();
    if (loaded) loaded->insert(run.claim->green.loaded.begin(), run.claim->green.loaded.end());
  }

  /// Only code is known not to be loaded.
  [[nodiscard]] bool may_reach(const SameUndo& other) const {
    return !loaded || std::ranges::any_of(*other.hunks, [&](const PlacedHunk& placed) {
      const std::string_view type = extension_of(placed.hunk.file);
      return loaded->contains(placed.hunk.file) ||
             std::ranges::none_of(*loaded, [&](const std::string& file) { return extension_of(file) == type; });
    });
  }

  [[nodiscard]] bool clashes_with(const SameUndo& other) const {
    const auto meet = [](const auto& one, const auto& another) {
      return std::ranges::any_of(one, [&](const auto& item) { return another.contains(item); });
    };
    if (needs_own_tree || other.needs_own_tree || is_guess != other.is_guess || meet(claims, other.claims)) return true;
    for (const auto& placed : *hunks) {
      if (std::ranges::any_of(*other.hunks, [&](const PlacedHunk& one) { return one.overlaps(placed); })) return true;
    }
    const bool look_alike = signs.contains("") || other.signs.contains("") || meet(signs, other.signs);
    return look_alike && (may_reach(other) || other.may_reach(*this));
  }
};

std::map<Strings, Positions> by_undo(const std::vector<UndoneRun>& runs, const Positions& open) {
  std::map<Strings, Positions> groups;
  for (const auto& [hunks, members] : group_by(open, [&](std::size_t i) { return runs[i].hunks; }))
    append(groups[key_of(*hunks)], pick(open, members));
  for (auto& [key, members] : groups) std::ranges::sort(members);
  return groups;
}

/// Runs the tests of one tree, and returns the trees in which to try again those that missed a symptom.
std::vector<Positions> run_tree(const ProofContext& context, const std::vector<UndoneRun>& runs, const Positions& tree,
                                std::vector<TestRun>& results) {
  const auto undos = by_undo(runs, tree);
  Hunks hunks;
  for (const auto& [key, members] : undos) append(hunks, *runs[members.front()].hunks);
  std::ranges::sort(hunks, {}, [](const PlacedHunk& one) { return std::tie(one.hunk.file, one.start); });
  Claims claims;
  for (const std::size_t i : tree) claims.push_back(runs[i].claim);
  const ProofContext::Manner in_company{.limit = ProofContext::Limit::short_unless_hang, .only_red_counts = true};
  const ProofContext::Manner alone{.has_stored_undo = !context.options.wants_undo && !runs[tree.front()].is_guess};
  std::vector<TestRun> made =
      context.run(context.tree.trial(apply_undo(context.tree, hunks)), claims, undos.size() > 1 ? in_company : alone);
  Positions missed;
  for (std::size_t k = 0; k < tree.size(); ++k) {
    if (undos.size() > 1 && !unmatched(runs[tree[k]].symptoms, made[k].symptoms, match, Match::certain).empty())
      missed.push_back(tree[k]);
    results[tree[k]] = std::move(made[k]);
  }
  // Halving finds the one undo that breaks the build, or hides the others, in few trees. Among a few it saves none.
  constexpr std::size_t few = 6;
  std::vector<Positions> parts(missed.size() == tree.size() && undos.size() <= few ? few : 2);
  std::size_t turn = 0;
  for (const auto& [key, members] : by_undo(runs, missed)) append(parts[turn++ % parts.size()], members);
  std::erase(parts, Positions());
  return parts;
}

}  // namespace

std::vector<Positions> share_trees(const std::vector<UndoneRun>& runs, const Positions& open) {
  std::vector<std::vector<SameUndo>> trees;
  for (const auto& [key, members] : by_undo(runs, open)) {
    SameUndo undo{members, runs[members.front()].hunks.get()};
    for (const std::size_t i : members) undo.add(runs[i]);
    const auto tree = std::ranges::find_if(trees, [&](const auto& others) {
      return std::ranges::none_of(others, [&](const SameUndo& other) { return undo.clashes_with(other); });
    });
    (tree == trees.end() ? trees.emplace_back() : *tree).push_back(std::move(undo));
  }
  std::vector<Positions> shares(trees.size());
  for (std::size_t i = 0; i < trees.size(); ++i) {
    for (const auto& undo : trees[i]) append(shares[i], undo.runs);
    std::ranges::sort(shares[i]);
  }
  return shares;
}

std::vector<TestRun> run_undone(const ProofContext& context, const std::vector<UndoneRun>& runs) {
  std::vector<TestRun> results(runs.size());
  for (const auto& group : group_by(runs, [&](const UndoneRun& run) { return context.builds(*run.claim); })) {
    const bool builds = group.first;
    for (std::vector<Positions> trees = share_trees(runs, group.second); !trees.empty();) {
      std::ranges::stable_sort(trees, std::greater(), &Positions::size);
      std::size_t total = 0;
      for (const auto& tree : trees) total += tree.size();
      std::vector<std::vector<Positions>> again(trees.size());
      parallel_for(trees.size(), builds ? 1 : context.tree.threads, [&](std::size_t i) {
        ProofContext share = context;
        if (!builds)
          share.tree.threads =
              std::max(1, static_cast<int>((context.tree.threads * trees[i].size() + total / 2) / total));
        again[i] = run_tree(share, runs, trees[i], results);
      });
      trees.clear();
      for (const auto& halves : again) append(trees, halves);
    }
  }
  return results;
}

}  // namespace pawl
