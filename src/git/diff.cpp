#include "git/diff.hpp"

#include "git/libgit2.hpp"

namespace pawl {

std::vector<LineChange> diff_lines(const Strings& before, const Strings& after) {
  start_libgit2();
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  options.context_lines = 0;
  const auto collect = [](const git_diff_delta*, const git_diff_hunk* hunk, void* list) {
    // An empty run is numbered by the line before it.
    const auto start = [](int first, int count) { return static_cast<std::size_t>(count == 0 ? first : first - 1); };
    static_cast<std::vector<LineChange>*>(list)->push_back(
        {start(hunk->old_start, hunk->old_lines), static_cast<std::size_t>(hunk->old_lines),
         start(hunk->new_start, hunk->new_lines), static_cast<std::size_t>(hunk->new_lines)});
    return 0;
  };
  const std::string old_text = before.empty() ? "" : join(before, "\n") + "\n";
  const std::string new_text = after.empty() ? "" : join(after, "\n") + "\n";
  std::vector<LineChange> changes;
  if (git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(), nullptr, &options,
                       nullptr, nullptr, collect, nullptr, &changes) != 0)
    throw git_failure("compare two texts");
  return changes;
}

std::string unified_diff(const std::string& path, const FileState& before, const FileState& after) {
  start_libgit2();
  const auto bytes_of = [](const FileState& state) { return state.is_file() ? state.bytes.data() : nullptr; };
  const auto patch = acquire(git_patch_free, git_patch_from_buffers, bytes_of(before), before.bytes.size(),
                             path.c_str(), bytes_of(after), after.bytes.size(), path.c_str(), nullptr);
  git_buf buffer{};
  if (!patch || git_patch_to_buf(&buffer, patch.get()) != 0) throw git_failure("compare two versions of " + path);
  std::string text(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  // That line would name a mode which the file may not have.
  const std::size_t index = text.find("\nindex ");
  return index == std::string::npos ? text : text.erase(index, text.find('\n', index + 1) - index);
}

std::string show_changes(const Strings& before, const Strings& after, const std::vector<LineChange>& changes,
                         std::size_t limit) {
  Strings lines;
  const auto show = [&](const char* mark, const Strings& text, std::size_t start, std::size_t count) {
    for (std::size_t i = start; i < start + count; ++i) {
      if (!trim(text[i]).empty()) lines.push_back(mark + shorten(trim(text[i]), 160));
    }
  };
  for (const auto& change : changes) {
    show("- ", before, change.old_start, change.old_count);
    show("+ ", after, change.new_start, change.new_count);
  }
  if (lines.size() > limit) {
    lines.resize(limit);
    lines.emplace_back("...");
  }
  return join(lines, "\n");
}

std::string short_diff(std::string_view before, std::string_view after, std::size_t limit) {
  const Strings old_lines = split_lines(clean_text(before));
  const Strings new_lines = split_lines(clean_text(after));
  return show_changes(old_lines, new_lines, diff_lines(old_lines, new_lines), limit);
}

}  // namespace pawl
