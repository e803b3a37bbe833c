#include "trace/symbolizer.hpp"

#include "base/paths.hpp"
#include "build/wrapped_tree.hpp"
#include "failure/signatures.hpp"

namespace pawl {

bool Symbolizer::resolve(Frame& frame) {
  const std::scoped_lock lock(mutex_);
  if (frame.module.empty()) {
    frame.file = project_file(frame.file);
    if (!frame.file.empty()) describe_from_source(frame, sources_[frame.file]);
    return !frame.file.empty();
  }
  const Address address{frame.module, frame.offset};
  frame = place(address).frame;
  if (frame.file.empty()) return false;
  const auto [statement, is_new] = statements_.try_emplace(address);
  if (is_new) statement->second = sources_[frame.file].statement_at(frame.line, frame.column);
  frame.statement = statement->second;
  return true;
}

const std::vector<const Symbolizer::Place*>& Symbolizer::functions_of(const std::string& module_path) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = functions_.try_emplace(module_path);
  if (const ElfModule* elf = module(module_path); is_new && elf != nullptr) {
    for (const auto& [begin, function] : elf->functions()) {
      if (const Place& found = place({module_path, begin}); !found.frame.file.empty()) entry->second.push_back(&found);
    }
  }
  return entry->second;
}

void Symbolizer::add_block(const Address& address, Coverage& coverage) {
  const std::scoped_lock lock(mutex_);
  const Place& start = caller(address);
  if (start.frame.file.empty() || start.function == nullptr) return;
  const auto [lines, is_new] = block_lines_.try_emplace(address);
  ElfModule& elf = *module(address.module);
  for (std::uint64_t at = address.offset, end = is_new ? elf.block_end(at) : at; at < end; at += 2) {
    const ElfModule::Position position = elf.position(at);
    if (position.line > 0 && project_file(position.file) == start.frame.file) lines->second.insert(position.line);
  }
  const std::string& file = start.frame.file;
  coverage.arcs["call"].insert({file, start.frame.line, static_cast<int>(address.offset - start.function->begin)});
  coverage.lines[file].insert(lines->second.begin(), lines->second.end());
  coverage.lines[file].insert(start.frame.line);
}

const Symbolizer::Place& Symbolizer::place(const Address& address) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = places_.try_emplace(address);
  Place& found = entry->second;
  ElfModule* elf = is_new ? module(address.module) : nullptr;
  if (elf == nullptr) return found;
  found.function = elf->function_at(address.offset);
  ElfModule::Position position = elf->position(address.offset);
  // clang gives line 0 to code that it adds itself.
  if (position.line == 0 && found.function != nullptr) position = elf->position(found.function->begin);
  found.unit = position.unit;
  found.frame = {project_file(position.file), position.line, position.column};
  if (found.frame.file.empty()) return found;
  found.frame.function = sources_[found.frame.file].function_name_at(position.line, position.column);
  return found;
}

ElfModule* Symbolizer::module(const std::string& path) {
  const auto [entry, is_new] = modules_.try_emplace(path);
  if (is_new && is_below(path, folder_.native())) entry->second = std::make_unique<ElfModule>(path);
  return entry->second.get();
}

const std::string& Symbolizer::project_file(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (!is_new || path.empty()) return entry->second;
  // Meson compiles from its own folder, a script may reach the sources through a link, and what a build made is not
  // the project's.
  std::error_code unreadable;
  auto file = relative_to(root_, path);
  if (!file) file = relative_to(root_, fs::weakly_canonical(root_ / meson_folder / path, unreadable));
  if (file && !is_below(*file, meson_folder) && (path.starts_with('/') || fs::exists(root_ / *file)))
    entry->second = *file;
  return entry->second;
}

}  // namespace pawl
