#include "guard/integrity.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

std::string with_next(const std::string& cause, const std::string& hint) { return Error(cause, hint).describe(); }

std::string how_to_accept(const Manifest& manifest) {
  return fmt::format("undo the change, or accept it with `pawl rebind {}`", manifest.id);
}

std::string how_to_restore(const Manifest& manifest) {
  return fmt::format("restore it from git, or run `pawl retire {} --reason ...`", manifest.id);
}

bool matches_witness(const Manifest& manifest, const std::string& bytes) {
  const std::string& recorded = manifest.witness.value().sha256;
  // A Python witness is JSON, whose line ends mean nothing. Any other is just its bytes.
  return sha256(bytes) == recorded || (manifest.kind == "python" && sha256(clean_text(bytes)) == recorded);
}

void check_witness(const Workspace& workspace, Inspected& entry) {
  const Manifest& manifest = entry.manifest.value();
  const std::string& file = manifest.witness.value().file;
  if (const auto bytes = workspace.read(file)) {
    if (!matches_witness(manifest, *bytes))
      entry.judge(Verdict::weakened, with_next("the witness " + file + " changed", how_to_accept(manifest)));
    return;
  }
  for (const auto& other : workspace.files()) {
    if (!other.ends_with(file.substr(file.rfind('/') + 1)) || !fs::is_regular_file(workspace.root / other)) continue;
    if (!matches_witness(manifest, read_file(workspace.root / other))) continue;
    entry.witness_moved_to = other;
    return entry.judge(Verdict::moved,
                       with_next(fmt::format("the witness {} is now {}", file, other), how_to_accept(manifest)));
  }
  entry.judge(Verdict::missing, with_next("the witness " + file + " is gone", how_to_restore(manifest)));
}

/// Looks for tests that are not where their manifests say, in the other files that mention their names.
void find_moved(const Workspace& workspace, Backends& backends, const std::vector<Inspected*>& lost) {
  std::vector<Manifest> guesses;
  std::vector<Inspected*> owners;
  for (const auto& file : lost.empty() ? Strings() : workspace.files()) {
    const std::string kind = file.ends_with(".py")   ? "python"
                             : file.ends_with(".sh") ? "command"
                             : is_cpp_source(file)   ? "native"
                                                     : "";
    if (kind.empty() || fs::is_symlink(workspace.root / file)) continue;
    const std::string text = read_file(workspace.root / file);
    for (Inspected* entry : lost) {
      const Manifest& manifest = entry->manifest.value();
      if (manifest.kind != kind || file == manifest.test.file || !contains(text, manifest.test.short_name())) continue;
      guesses.push_back(manifest);
      guesses.back().test.file = file;
      guesses.back().binding.files.clear();
      owners.push_back(entry);
    }
  }
  const std::vector<BoundTest> bound = backends.bind(addresses_of(guesses));
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    const Manifest& guess = guesses[i];
    const auto& binding = bound[i].binding;
    // A generated name is unique. A hand-written one may be another test's, unless the body is the same too.
    const bool is_same = binding && (!guess.adopted() || binding->parts.at("test") == guess.binding.parts.at("test"));
    if (is_same) owners[i]->moved_to = guess.test;
    if (!bound[i].renamed_to.empty() && !owners[i]->moved_to)
      owners[i]->moved_to = {guess.test.file, bound[i].renamed_to};
  }
}

bool is_switched_off(const Manifest& manifest, const std::string& name) {
  return manifest.kind == "python" ? !split(name, "::").back().starts_with("test") : contains(name, "DISABLED_");
}

void judge_absent(const Workspace& workspace, Inspected& entry) {
  const Manifest& manifest = entry.manifest.value();
  if (!entry.moved_to) {
    const bool has_file = fs::exists(workspace.root / manifest.test.file);
    const std::string cause = has_file ? fmt::format("{} no longer defines {}", manifest.test.file, manifest.test.name)
                                       : fmt::format("the test {} is gone", manifest.test.file);
    entry.judge(Verdict::missing, with_next(cause, how_to_restore(manifest)));
  } else if (is_switched_off(manifest, entry.moved_to->name)) {
    entry.judge(Verdict::weakened, with_next("the test was renamed to " + entry.moved_to->name + ", which does not run",
                                             "give it its name back"));
  } else if (entry.row.judgement.verdict != Verdict::missing) {
    entry.judge(Verdict::moved,
                with_next(fmt::format("the test is now {}, not in {}", entry.moved_to->label(), manifest.test.file),
                          how_to_accept(manifest)));
  }
}

void judge_present(const Workspace& workspace, Inspected& entry, const Binding& today) {
  const Manifest& manifest = entry.manifest.value();
  if (!entry.intact()) return;
  if (!manifest.adopted() && !workspace.config.targets.contains(manifest.target) &&
      today.parts != manifest.binding.parts) {
    const bool was_implicit = manifest.kind == "python" && today.parts.contains("setting module") &&
                              is_in(*today.parts.find("setting module"), manifest.binding.parts);
    if (!was_implicit) {
      return entry.judge(Verdict::weakened,
                         with_next(fmt::format("its target '{}' is no longer in {}", manifest.target, config_file),
                                   how_to_restore(manifest)));
    }
  }
  if (const Strings changes = manifest.binding.differences(today); !changes.empty()) {
    entry.judge(Verdict::weakened,
                with_next(fmt::format("{}: {}", manifest.test.file, shorten(join(changes, "; "), 600)),
                          how_to_accept(manifest)));
  }
  entry.is_reformatted = today.files != manifest.binding.files;
}

}  // namespace

Inspected read_entry(const Workspace& workspace, const std::string& file) {
  Inspected entry{file, std::nullopt, {.id = fs::path(file).stem(), .file = file}};
  try {
    const std::string text = read_file(resolve_inside(workspace.root, file), max_manifest_bytes);
    Manifest& manifest = entry.manifest.emplace(parse_manifest(text, file));
    entry.row = Row::of(manifest, file, {});
    entry.blob = blob_id(text);
    original_input(manifest);
    if (manifest.original) manifest.original->base64 = std::string();
    if (file != manifest_path(workspace.config, manifest.id)) {
      throw Error(fmt::format("{} holds the manifest of {}", file, manifest.id),
                  "rename it after its ID, or delete it if it is a duplicate");
    }
    if (manifest.retired) {
      entry.judge(Verdict::retired, manifest.retired->describe());
      return entry;
    }
    if (!manifest.binding.files.contains(manifest.test.file)) resolve_inside(workspace.root, manifest.test.file);
    for (const auto& [bound, hash] : manifest.binding.files) resolve_inside(workspace.root, bound);
    if (manifest.witness) check_witness(workspace, entry);
  } catch (const Error& error) {
    entry.judge(Verdict::invalid, contains(error.what(), file) ? error.describe() : file + ": " + error.describe());
  }
  return entry;
}

void check_bindings(const Workspace& workspace, std::vector<Inspected>& entries) {
  std::vector<Inspected*> checked;
  std::vector<const Manifest*> manifests;
  for (auto& entry : entries) {
    const Verdict verdict = entry.row.judgement.verdict;
    if (!entry.manifest || verdict == Verdict::invalid || verdict == Verdict::retired) continue;
    checked.push_back(&entry);
    manifests.push_back(&*entry.manifest);
  }
  Backends backends(workspace);
  const std::vector<BoundTest> bound = backends.bind(manifests);
  std::vector<Inspected*> absent;
  std::vector<Inspected*> lost;
  for (std::size_t i = 0; i < checked.size(); ++i) {
    Inspected& entry = *checked[i];
    if (!bound[i].problem.empty()) {
      entry.judge(Verdict::invalid, bound[i].problem);
    } else if (const auto& binding = bound[i].binding) {
      judge_present(workspace, entry, *binding);
    } else {
      absent.push_back(&entry);
      if (bound[i].renamed_to.empty()) lost.push_back(&entry);
      if (!bound[i].renamed_to.empty()) entry.moved_to = {manifests[i]->test.file, bound[i].renamed_to};
    }
  }
  find_moved(workspace, backends, lost);
  for (Inspected* entry : absent) judge_absent(workspace, *entry);
}

}  // namespace pawl
