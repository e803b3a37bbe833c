#include "check/integrity.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "check/moves.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

std::string how_to_accept(const Manifest& manifest) {
  return fmt::format("undo the change, or accept it with `pawl rebind {}`", manifest.id);
}

std::string how_to_restore(const Manifest& manifest) {
  return fmt::format("restore it from git, or run `pawl retire {} --reason ...`", manifest.id);
}

Manifest& todays(Inspected& entry) { return entry.today ? *entry.today : entry.today.emplace(entry.manifest.value()); }

void check_witness(const Services& services, Inspected& entry) {
  const Workspace& workspace = services.workspace;
  const Manifest& manifest = entry.manifest.value();
  const WitnessRef& witness = manifest.witness.value();
  const auto hash_of = [&](const std::string& bytes) {
    return sha256(bytes) == witness.sha256 ? witness.sha256
                                           : sha256(services.tools.kind(manifest.kind).significant(bytes));
  };
  if (const auto bytes = workspace.read(witness.file)) {
    if (hash_of(*bytes) == witness.sha256) return;
    todays(entry).witness = {witness.file, hash_of(*bytes)};
    return entry.judge(Verdict::weakened, {"the witness " + witness.file + " changed", how_to_accept(manifest)});
  }
  for (const auto& other : workspace.files()) {
    if (!other.ends_with(witness.file.substr(witness.file.rfind('/') + 1)) ||
        !fs::is_regular_file(workspace.root / other))
      continue;
    if (hash_of(read_file(workspace.root / other)) != witness.sha256) continue;
    todays(entry).witness = {other, witness.sha256};
    return entry.judge(Verdict::moved,
                       {fmt::format("the witness {} is now {}", witness.file, other), how_to_accept(manifest)});
  }
  entry.judge(Verdict::missing, {"the witness " + witness.file + " is gone", how_to_restore(manifest)});
}

Inspected read_entry(const Services& services, const std::string& file) {
  const Workspace& workspace = services.workspace;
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
    if (manifest.witness) check_witness(services, entry);
  } catch (const Error& error) {
    entry.judge(Verdict::invalid, Reason(error).within(contains(error.what(), file) ? "" : file + ": "));
  }
  return entry;
}

void judge_absent(const Workspace& workspace, Inspected& entry) {
  const Manifest& manifest = entry.manifest.value();
  const bool has_file = fs::exists(workspace.root / manifest.test.file);
  entry.today.reset();
  entry.judge(Verdict::missing,
              {has_file ? fmt::format("{} no longer defines {}", manifest.test.file, manifest.test.name)
                        : fmt::format("the test {} is gone", manifest.test.file),
               how_to_restore(manifest)});
}

bool has_lost_target(const Config& config, const Manifest& manifest, const Binding& today) {
  if (manifest.adopted() || config.targets.contains(manifest.target) || today.parts == manifest.binding.parts)
    return false;
  // A target that needs no config has the same name as before.
  const auto module = today.parts.find("setting module");
  return module == today.parts.end() || !is_in(*module, manifest.binding.parts);
}

void judge_present(const Services& services, Inspected& entry, const Binding& binding) {
  const Manifest& manifest = entry.manifest.value();
  // Another version of the binder gives other hashes, so only the bytes can say that nothing changed.
  const bool is_comparable = binding.binder == manifest.binding.binder;
  std::vector<PartChange> changes = manifest.binding.differences(binding);
  if (!is_comparable) std::erase_if(changes, std::not_fn(&PartChange::is_setting));
  const bool needs_proof = !is_comparable && binding.files != manifest.binding.files;
  entry.is_reformatted = binding.files != manifest.binding.files;
  if (!entry.today && changes.empty() && !needs_proof) return;
  todays(entry).binding = binding;
  const TestRef& test = entry.current().test;
  if (entry.verdict() == Verdict::missing || entry.verdict() == Verdict::weakened) return;
  if (services.tools.reader(manifest).is_switched_off(test) && test.name != manifest.test.name)
    return entry.judge(Verdict::weakened,
                       {"the test was renamed to " + test.name + ", which does not run", "give it its name back"});
  if (has_lost_target(services.config(), manifest, binding)) {
    return entry.judge(
        Verdict::weakened,
        {fmt::format("its target '{}' is no longer in {}", manifest.target, config_file), how_to_restore(manifest)});
  }

  Strings parts;
  for (const auto& change : changes) parts.push_back(change.describe());
  if (needs_proof) parts.emplace_back("it changed since another version of pawl bound it");
  Strings lines;
  if (test != manifest.test)
    lines.push_back(fmt::format("the test is now {}, not {}", test.label(), manifest.test.label()));
  if (entry.verdict() == Verdict::moved) lines.push_back(entry.row.judgement.reason.text);
  const bool is_move = !lines.empty();
  if (!parts.empty()) lines.push_back(fmt::format("{}: {}", test.file, shorten(join(parts, "; "), 600)));
  // A generated test holds its target's settings, so proving it says nothing about new ones.
  const bool is_provable = std::ranges::none_of(
      changes, [](const PartChange& one) { return one.is_setting() && one.part != "setting harness"; });
  if (is_provable && (services.config().on_edit == OnEdit::prove || (needs_proof && !is_move))) {
    entry.row.test = test;
    if (manifest.adopted()) entry.row.title = test.label();
    return entry.judge(Verdict::edited, join(lines, "\n"));
  }
  entry.judge(is_move ? Verdict::moved : Verdict::weakened, {join(lines, "\n"), how_to_accept(manifest)});
}

}  // namespace

std::vector<Inspected> read_entries(const Services& services, const Strings& files) {
  std::vector<Inspected> entries(files.size());
  parallel_for(files.size(), services.workspace.threads,
               [&](std::size_t i) { entries[i] = read_entry(services, files[i]); });
  return entries;
}

void check_bindings(const Services& services, const std::string& base, std::vector<Inspected>& entries) {
  // Returns the entries whose tests are not at their places, each with the name of a test there that has its body.
  const auto bind = [&](const std::vector<Inspected*>& checked) {
    TestSpecs manifests;
    manifests.reserve(checked.size());
    for (const Inspected* entry : checked) manifests.push_back(&entry->current());
    const std::vector<BoundTest> bound = services.tools.bind(services.workspace, manifests);
    std::vector<std::pair<Inspected*, std::string>> absent;
    for (std::size_t i = 0; i < checked.size(); ++i) {
      if (!bound[i].problem.empty()) {
        checked[i]->judge(Verdict::invalid, bound[i].problem);
      } else if (const auto& binding = bound[i].binding) {
        judge_present(services, *checked[i], *binding);
      } else {
        absent.emplace_back(checked[i], bound[i].renamed_to);
      }
    }
    return absent;
  };
  std::vector<Inspected*> live;
  for (auto& entry : entries) {
    if (entry.manifest && entry.verdict() != Verdict::invalid && entry.verdict() != Verdict::retired)
      live.push_back(&entry);
  }
  const auto absent = bind(live);
  TestSpecs lost;
  for (const auto& [entry, renamed_to] : absent) {
    if (renamed_to.empty()) lost.push_back(&entry->manifest.value());
  }
  const auto places = find_moved_tests(services, base, lost);
  std::vector<Inspected*> moved;
  std::size_t next = 0;
  for (const auto& [entry, renamed_to] : absent) {
    const auto place = renamed_to.empty() ? places[next++] : TestRef{entry->current().test.file, renamed_to};
    if (!place) {
      judge_absent(services.workspace, *entry);
      continue;
    }
    todays(*entry).test = *place;
    todays(*entry).binding.files.clear();
    moved.push_back(entry);
  }
  for (const auto& [entry, renamed_to] : bind(moved)) judge_absent(services.workspace, *entry);
}

}  // namespace pawl
