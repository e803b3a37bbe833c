#include "proof/remade_undo.hpp"

#include "base/interrupt.hpp"
#include "base/paths.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

/// One file of an undo, on its way through the history. The version "" is the tree of the context.
class CarriedFile {
 public:
  CarriedFile(const ProofContext& context, std::string file, std::size_t reaches)
      : context_(context), file_(std::move(file)), by_reach_(reaches) {}

  /// False unless the hunks fit this version.
  bool start_at(const std::string& commit, const Undo& hunks) {
    const Strings code = lines_at(commit, file_);
    const auto buggy = hunks.front().scope == Hunk::Scope::added_file ? Strings() : undone(code, hunks);
    if (!buggy || code.empty()) return false;
    std::ranges::fill(by_reach_, UndoneFile{code, code, *buggy});
    return true;
  }

  void follow(const std::string& before, const std::string& after) {
    const Git& git = *context_.history.git();
    if (!after.empty() && git.blob_at(before, file_) == git.blob_at(after, file_)) return;
    throw_if_interrupted();
    const UndoneFile last = by_reach_.front();
    Strings next = lines_at(after, file_);
    if (UndoneFile probe = last; next.empty() || follow_change(probe, next, Reach::lines)) {
      file_ = new_home(before, after);
      next = lines_at(after, file_);
    }
    const auto exact =
        last.fixed == last.code ? undone(next, undo_of(placed_between(file_, last.buggy, last.code))) : std::nullopt;
    for (std::size_t reach = 0; reach < by_reach_.size(); ++reach) {
      if (exact) by_reach_.at(reach) = {next, next, *exact};
      if (!exact) follow_change(by_reach_.at(reach), next, static_cast<Reach>(reach));
    }
  }

  /// False if the file is gone.
  bool add_to(RemadeUndo& undo, std::size_t reach) const {
    const UndoneFile& versions = by_reach_.at(reach);
    append(undo.buggy, placed_between(file_, versions.buggy, versions.code));
    append(undo.control, placed_between(file_, versions.fixed, versions.code));
    return !versions.code.empty();
  }

 private:
  [[nodiscard]] Strings lines_at(const std::string& commit, const std::string& file) const {
    return lines_of(commit.empty() ? context_.tree.state(file) : context_.history.state(commit, file));
  }

  [[nodiscard]] std::optional<Strings> undone(const Strings& code, const Undo& hunks) const {
    const Workspace tree = context_.tree.trial({{file_, {join(code, "\n") + "\n"}}});
    const Placement placement = place_undo(tree, hunks);
    const auto is_here = [&](const PlacedHunk& placed) { return placed.hunk.file == file_; };
    if (hunks.empty() || !placement.is_exact() || placement.is_reverted() ||
        !std::ranges::all_of(placement.placed, is_here))
      return std::nullopt;
    return lines_of(apply_undo(tree, placement.placed).at(file_));
  }

  /// The file that has most of the fixed function after the change. Another counts only for lines that are new to it.
  [[nodiscard]] std::string new_home(const std::string& before, const std::string& after) const {
    const Strings function = lines_around_fix(by_reach_.front());
    const auto count_in = [&](const std::string& commit, const std::string& file) {
      std::set<std::string> lines;
      for (const auto& line : lines_at(commit, file)) lines.emplace(trim(line));
      return std::ranges::count_if(function, [&](const std::string& line) { return lines.contains(line); });
    };
    std::string home = file_;
    auto most = count_in(after, file_);
    for (const auto& file : context_.history.files_of({before, after.empty() ? context_.commit : after})) {
      if (!have_same_type(file, file_) || !may_hold_a_fix(context_.tree.config, file)) continue;
      const auto gained = count_in(after, file) - count_in(before, file);
      if (gained > most) std::tie(home, most) = std::tie(file, gained);
    }
    return home;
  }

  const ProofContext& context_;
  std::string file_;
  std::vector<UndoneFile> by_reach_;
};

/// The commits from `start` to that of the context, and then "".
Strings versions_since(const ProofContext& context, const std::string& start) {
  Strings line = context.history.line_from(start);
  if (!context.commit.empty()) {
    const auto last = std::ranges::find(line, context.commit);
    line.erase(last == line.end() ? line.begin() + 1 : last + 1, line.end());
  }
  line.emplace_back();
  return line;
}

std::vector<RemadeUndo> carry_from(const ProofContext& context, const std::string& start, const Undo& part,
                                   Reach widest) {
  std::vector<RemadeUndo> undos(static_cast<std::size_t>(widest) + 1);
  undos.back().is_last_resort = widest == Reach::file;
  const Strings versions = versions_since(context, start);
  for (const auto& [file, members] : group_by(part, [](const Hunk& hunk) { return hunk.file; })) {
    const Undo hunks = pick(part, members);
    if (const Placement today = place_undo(context.tree, hunks); today.is_exact() && !today.is_reverted()) {
      for (RemadeUndo& undo : undos) append(undo.buggy, today.placed);
      continue;
    }
    CarriedFile carried(context, file, undos.size());
    if (!carried.start_at(start, hunks)) return {};
    for (std::size_t i = 1; i < versions.size(); ++i) carried.follow(versions[i - 1], versions[i]);
    for (std::size_t reach = 0; reach < undos.size(); ++reach) {
      if (!carried.add_to(undos[reach], reach)) return {};
    }
  }
  return undos;
}

/// Needs no history: the place that looks most like the fixed lines.
std::optional<RemadeUndo> guess(const Workspace& tree, const Undo& part) {
  Undo same = part;
  for (Hunk& hunk : same) hunk.buggy = hunk.fixed;
  std::erase_if(same, [](const Hunk& hunk) { return hunk.scope != Hunk::Scope::lines; });
  const Placement buggy = place_undo(tree, part);
  RemadeUndo undo{buggy.placed, {}, true};
  const Hunks control = place_undo(tree, same).placed;
  for (const PlacedHunk& placed : where(buggy.placed, std::not_fn(&PlacedHunk::is_exact))) {
    const auto twin = std::ranges::find_if(control, [&](const PlacedHunk& one) { return one.overlaps(placed); });
    if (twin == control.end()) return std::nullopt;
    if (!twin->is_undone()) undo.control.push_back(*twin);
  }
  return std::ranges::all_of(buggy.placed, &PlacedHunk::is_undone) ? std::nullopt : std::optional(undo);
}

}  // namespace

std::vector<RemadeUndo> remake_undo(const ProofContext& context, const Claim& claim, const Undo& part) {
  std::vector<RemadeUndo> made;
  const Git* git = context.history.git();
  for (const auto& name : git == nullptr ? Strings() : Strings{claim.accepted, claim.proof.fix}) {
    try {
      const auto start = name.empty() || !made.empty() ? std::nullopt : git->resolve(name);
      if (start) made = carry_from(context, *start, part, Reach::file);
    } catch (const Error&) {
      continue;  // This clone lacks a version of the file.
    }
  }
  if (auto guessed = guess(context.tree, part)) made.push_back(std::move(*guessed));
  std::vector<RemadeUndo> distinct;
  for (RemadeUndo& undo : made) {
    for (PlacedHunk& placed : undo.buggy) placed.hunk.part = part.front().part;
    const auto is_same = [&](const RemadeUndo& other) { return undo_of(other.buggy) == undo_of(undo.buggy); };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(std::move(undo));
  }
  return distinct;
}

std::optional<RemadeUndo> carry_by_function(const ProofContext& context, const std::string& commit, const Undo& undo) {
  try {
    std::vector<RemadeUndo> made = carry_from(context, commit, undo, Reach::function);
    if (!made.empty()) return std::move(made.back());
  } catch (const Error&) {
    // This clone lacks a version of a file.
  }
  return std::nullopt;
}

}  // namespace pawl
