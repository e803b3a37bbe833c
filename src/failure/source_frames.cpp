#include "failure/source_frames.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "failure/signatures.hpp"
#include "tree/file_types.hpp"

namespace pawl {

namespace {

/// The line without spaces, comment and choice of quotes, and how often it stood before in its function.
std::string python_statement(const Strings& lines, int line) {
  const auto squeeze = [](std::string text) {
    static const RE2 noise(R"(\s+#[^'"]*$|\s+)", RE2::Latin1);
    RE2::GlobalReplace(&text, noise, "");
    return replace_all(text, "'", "\"");
  };
  if (line < 1 || static_cast<std::size_t>(line) > lines.size()) return "";
  const std::string statement = squeeze(lines[line - 1]);
  int repeats = 0;
  for (int i = line - 2; i >= 0 && !trim(lines[i]).starts_with("def ") && !trim(lines[i]).starts_with("async def ");
       --i) {
    if (squeeze(lines[i]) == statement) ++repeats;
  }
  return fmt::format("{}#{}", statement, repeats);
}

}  // namespace

std::optional<std::string> SourceFrames::find(const Frame& frame, const fs::path& folder) {
  for (auto file : {relative_to(root_, root_ / folder / frame.file), relative_to(root_, root_ / frame.file),
                    relative_to(tree_.root, frame.file)}) {
    if (std::error_code too_long; file && fs::is_regular_file(root_ / *file, too_long)) return file;
  }
  if (frame.file.starts_with('/') || !dialect_of(frame.file)) return std::nullopt;
  // Java names a file from its package, and Rust from its workspace.
  const std::scoped_lock lock(mutex_);
  if (!files_) files_ = tree_.files();
  const std::string tail = "/" + fs::path(frame.file).lexically_normal().native();
  const auto found = std::ranges::find_if(*files_, [&](const std::string& file) { return file.ends_with(tail); });
  return found == files_->end() ? std::nullopt : std::optional(*found);
}

bool SourceFrames::resolve(Frame& frame, const fs::path& folder) {
  const auto file = frame.file.empty() ? std::nullopt : find(frame, folder);
  if (!file || contains(*file, "site-packages/") || contains(*file, "node_modules/")) return false;
  frame.file = *file;
  const auto text = [&] { return try_read_file(root_ / *file).value_or(""); };
  if (is_cpp_source(*file) || is_cpp_header(*file)) {
    describe_from_source(frame, cpp_[*file]);
  } else if (const auto dialect = dialect_of(*file)) {
    const std::scoped_lock lock(mutex_);
    if (!braced_.contains(*file)) braced_.try_emplace(*file, *dialect, text());
    frame.function = braced_.at(*file).function_at(frame.line, frame.column);
    frame.statement = braced_.at(*file).statement_at(frame.line, frame.column);
  } else {
    frame.statement = python_statement(split_lines(text()), frame.line);
  }
  return true;
}

}  // namespace pawl
