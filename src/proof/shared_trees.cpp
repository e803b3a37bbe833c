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
  std::set<std::string> regressions = {};
  bool needs_own_tree = false;

  void add(const UndoneRun& run) {
    regressions.insert(run.test->id);
    for (const auto& symptom : run.symptoms) {
      signs.insert(symptom.is_check ? symptom.value : symptom.failure.type + " in " + symptom.failure.function);
      // A bug that eats time or memory would cost each neighbour its limit too.
      needs_own_tree = needs_own_tree || is_one_of(symptom.failure.type, {"timeout", "out-of-memory"});
    }
    needs_own_tree = needs_own_tree || run.symptoms.empty();
  }

  static bool meet(const std::set<std::string>& one, const std::set<std::string>& other) {
    return std::ranges::any_of(one, [&](const std::string& item) { return other.contains(item); });
  }

  [[nodiscard]] bool shares_a_file(const SameUndo& other) const {
    return std::ranges::any_of(*hunks, [&](const PlacedHunk& one) {
      return std::ranges::any_of(*other.hunks, [&](const PlacedHunk& two) { return one.hunk.file == two.hunk.file; });
    });
  }

  [[nodiscard]] bool may_be_mimicked_by(const SameUndo& other) const {
    return signs.contains("") || meet(signs, other.signs);
  }

  /// Where a run shows which files it used, undos that look alike may share a tree if they stand in different files.
  [[nodiscard]] bool clashes_with(const SameUndo& other, bool is_traced) const {
    if (needs_own_tree || other.needs_own_tree || meet(regressions, other.regressions)) return true;
    const bool look_alike = may_be_mimicked_by(other) || other.may_be_mimicked_by(*this);
    if (look_alike && (!is_traced || shares_a_file(other))) return true;
    return std::ranges::any_of(*hunks, [&](const PlacedHunk& placed) {
      return std::ranges::any_of(*other.hunks, [&](const PlacedHunk& one) { return one.overlaps(placed); });
    });
  }

  /// Only code is known not to be run.
  [[nodiscard]] bool may_be_reached_by(const TestRun& run) const {
    return !run.loaded_nothing_else || std::ranges::any_of(*hunks, [&](const PlacedHunk& placed) {
      const auto is_alike = [&](const std::string& file) {
        return extension_of(file) == extension_of(placed.hunk.file);
      };
      const auto is_in_a_block = [](const std::string& line) {
        return line.empty() || line[0] == ' ' || line[0] == '\t';
      };
      return run.loaded.contains(placed.hunk.file) || std::ranges::none_of(run.loaded, is_alike) ||
             !std::ranges::all_of(placed.hunk.fixed, is_in_a_block);
    });
  }
};

using SharedTree = std::vector<SameUndo>;

std::vector<SharedTree> share_trees(const std::vector<UndoneRun>& runs, const Positions& open, bool is_traced) {
  std::map<Strings, Positions> by_hunks;
  for (const auto& [hunks, members] : group_by(open, [&](std::size_t i) { return runs[i].hunks; }))
    append(by_hunks[key_of(*hunks)], pick(open, members));
  std::vector<SharedTree> trees;
  for (auto& [key, members] : by_hunks) {
    std::ranges::sort(members);
    SameUndo undo{members, runs[members.front()].hunks.get()};
    for (const std::size_t i : members) undo.add(runs[i]);
    std::erase_if(undo.runs, [&](std::size_t i) { return runs[i].claim == nullptr; });
    const auto tree = std::ranges::find_if(trees, [&](const SharedTree& others) {
      return std::ranges::none_of(others, [&](const SameUndo& other) { return undo.clashes_with(other, is_traced); });
    });
    (tree == trees.end() ? trees.emplace_back() : *tree).push_back(std::move(undo));
  }
  return trees;
}

std::size_t count_runs(const SharedTree& tree) {
  std::size_t count = 0;
  for (const SameUndo& undo : tree) count += undo.runs.size();
  return count;
}

/// Runs the tests of one tree, and returns the trees in which to try again those that it could not settle.
std::vector<SharedTree> run_tree(const ProofContext& context, const std::vector<UndoneRun>& runs,
                                 const SharedTree& tree, std::vector<TestRun>& results) {
  const bool is_shared = tree.size() > 1;
  const auto has_double = [&](const SameUndo& undo, const TestRun& run) {
    return std::ranges::any_of(tree, [&](const SameUndo& other) {
      return &other != &undo && undo.may_be_mimicked_by(other) && other.may_be_reached_by(run);
    });
  };
  ProofContext::RunSettings settings{.limit = ProofContext::Limit::short_unless_hang, .only_red_counts = true};
  if (!is_shared)
    settings = {.has_stored_undo = !context.options.wants_undo && !runs[tree[0].runs[0]].symptoms.empty()};
  Hunks hunks;
  Positions here;
  for (const SameUndo& undo : tree) {
    append(hunks, *undo.hunks);
    const bool needs_trace = has_double(undo, {});
    for (const std::size_t i : undo.runs) {
      if (!is_shared || !runs[i].runs_apart) here.push_back(i);
      if (needs_trace) settings.traced.insert(runs[i].claim);
    }
  }
  std::ranges::sort(hunks, {}, [](const PlacedHunk& one) { return std::tie(one.hunk.file, one.start); });
  std::ranges::sort(here);
  Claims claims;
  for (const std::size_t i : here) claims.push_back(runs[i].claim);
  std::vector<TestRun> made = context.run(context.tree.trial(apply_undo(context.tree, hunks)), claims, settings);
  for (std::size_t k = 0; k < here.size(); ++k) results[here[k]] = std::move(made[k]);
  if (!is_shared) return {};

  // Halving finds the one undo that breaks the build, or makes the others crash, in few trees. Among a few it saves
  // none.
  constexpr std::size_t few = 4;
  std::vector<SharedTree> again(2);
  for (std::size_t turn = 0; turn < tree.size(); ++turn) {
    const SameUndo& undo = tree[turn];
    SameUndo open = undo;
    std::erase_if(open.runs, [&](std::size_t i) {
      return !runs[i].runs_apart && unmatched(runs[i].symptoms, results[i].symptoms, Match::certain).empty() &&
             !has_double(undo, results[i]);
    });
    const auto is_hidden = [&](std::size_t i) {
      const bool has_reached_a_check = std::ranges::any_of(results[i].symptoms, &Symptom::is_check);
      return tree.size() > few && !runs[i].runs_apart && !results[i].ended_green() && !has_reached_a_check;
    };
    again[turn % 2].emplace_back(open).runs = where(open.runs, is_hidden);
    std::erase_if(open.runs, is_hidden);
    again.push_back({open});
  }
  return again;
}

}  // namespace

std::vector<TestRun> run_undone(const ProofContext& context, const std::vector<UndoneRun>& runs) {
  std::vector<TestRun> results(runs.size());
  const auto builds_of = [&](const UndoneRun& run) {
    return context.tools.framework(*run.test).builds(context.tree.config, *run.test);
  };
  for (const auto& group : group_by(runs, builds_of)) {
    const bool builds = group.first;
    std::vector<SharedTree> trees = share_trees(runs, group.second, !builds);
    while (true) {
      std::erase_if(trees, [](const SharedTree& tree) { return count_runs(tree) == 0; });
      if (trees.empty()) break;
      std::ranges::stable_sort(trees, std::greater(), count_runs);
      std::size_t total = 0;
      for (const auto& tree : trees) total += count_runs(tree);
      std::vector<std::vector<SharedTree>> again(trees.size());
      parallel_for(trees.size(), builds ? 1 : context.tree.threads, [&](std::size_t i) {
        ProofContext share = context;
        if (!builds)
          share.tree.threads =
              std::max(1, static_cast<int>((context.tree.threads * count_runs(trees[i]) + total / 2) / total));
        again[i] = run_tree(share, runs, trees[i], results);
      });
      trees.clear();
      for (const auto& more : again) append(trees, more);
    }
  }
  return results;
}

}  // namespace pawl
