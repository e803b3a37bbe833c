#include "upkeep/rewriting.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "store/bundles.hpp"
#include "tree/secrets.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// The text that pawl last wrote, if the file or a commit still has it.
std::optional<std::string> last_rendering(const Services& services, const Manifest& recorded,
                                          const std::string& today) {
  // A manifest of release 1.0 has the hash of that text only until its first plain rebind.
  const bool is_own_hash = recorded.controls.empty() || recorded.controls.back().action != "rebind";
  const auto bound = recorded.binding.files.find(recorded.test.file);
  const std::string hash = recorded.rendered.empty() && is_own_hash && bound != recorded.binding.files.end()
                               ? bound->second
                               : recorded.rendered;
  if (sha256(clean_text(today)) == hash) return clean_text(today);
  const Git* git = services.history.git();
  const auto head = git == nullptr ? std::nullopt : git->resolve("HEAD");
  if (!head) return std::nullopt;
  for (const auto& commit : {head, services.history.commit_that_added(recorded)}) {
    auto text = commit ? git->read(*commit, recorded.test.file) : std::nullopt;
    if (text && sha256(*text) == hash) return text;
  }
  return std::nullopt;
}

std::multiset<std::string> words_in(const std::string& text) {
  std::multiset<std::string> words;
  std::string word;
  for (const char c : text + " ") {
    if (is_word_char(c)) word += c;
    if (!is_word_char(c) && !word.empty()) words.insert(std::exchange(word, ""));
  }
  return words;
}

/// `fresh`, which is pawl's new text for a generated test, with all that people have added to its file.
/// `plain` is the text that pawl would write without a pin. Throws if the two cannot be joined.
std::string keep_additions(const Services& services, const Manifest& recorded, const std::string& file,
                           const std::string& fresh, const std::function<std::string()>& plain) {
  const Workspace& workspace = services.workspace;
  const std::string today = workspace.read(file).value_or("");
  const auto known = last_rendering(services, recorded, today);
  const std::string ancestor = known ? *known : plain();
  if (std::ranges::includes(words_in(ancestor), words_in(clean_text(today))))
    return fresh;  // At most a formatter was here.
  const Placement placement = place_undo(workspace, hunks_between(file, {fresh}, {ancestor}).value_or(Undo()));
  const auto is_here = [&](const PlacedHunk& placed) { return placed.hunk.file == file; };
  if (!placement.is_exact() || !std::ranges::all_of(placement.placed, is_here)) {
    throw Error(file + " holds lines that someone added, and pawl cannot write the test anew around them",
                "move them to another file and try again; or make the change yourself, then run `pawl rebind`");
  }
  return placement.placed.empty() ? today : apply_undo(workspace, placement.placed).at(file).bytes;
}

bool is_outdated(const Services& services, const Manifest& before, const Manifest& after) {
  const auto depth = [](const Manifest& version) { return std::ranges::count(version.test.file, '/'); };
  return after.witness != before.witness ||
         (depth(after) != depth(before) && services.tools.kind(after.kind).depends_on_folder()) ||
         std::ranges::any_of(before.binding.differences(after.binding), &PartChange::is_setting);
}

}  // namespace

std::optional<Binding> bind_anew(const Services& services, const Workspace& tree, TestSpec test) {
  test.binding.files.clear();
  return services.tools.bind(tree, {&test}).front().binding;
}

FileTexts rewrite_generated_test(const Services& services, Workspace& staged, const Manifest& before, Manifest& after,
                                 const RebindOptions& options) {
  const Workspace& workspace = services.workspace;
  const bool is_asked = options.pin || options.original;
  const auto by_hand = [&] {
    return Error(fmt::format("{} was written or edited by hand, and pawl will not overwrite it", after.test.file),
                 "make the change yourself, then run `pawl rebind`");
  };
  if (is_asked && !after.is_as_generated()) throw by_hand();
  if (!after.is_as_generated() || !(is_asked || is_outdated(services, before, after))) return {};
  if (options.original && !before.binding.differences(after.binding).empty())
    throw Error(after.id + " has other changes, which --original cannot vouch for",
                "run `pawl rebind` without it first");

  FileTexts files;
  WitnessRef& witness = after.witness.value();
  const std::string old_bytes = workspace.read(witness.file).value();
  std::string bytes = old_bytes;
  if (options.original) {
    const auto original = find_original(workspace, after);
    if (!original)
      throw Error("no original input of " + after.id + " was kept",
                  "put it in " + witness.file + " and run `pawl rebind`");
    files[witness.file] = bytes = *original;
    witness.sha256 = sha256(bytes);
  }
  const bool was_pinned =
      std::ranges::any_of(after.controls, [](const Control& control) { return control.action == "pin"; });
  const TargetConfig target = workspace.target_of(after.kind, after.target).value();
  const auto subject = services.tools.kind(after.kind).open(workspace, target);
  const std::string fresh = subject->render(after, bytes, options.pin || was_pinned);
  if (options.pin) refuse_pinned_secret(workspace, fresh, subject->render(after, bytes, false));
  const auto stage = [&](const std::string& text) {
    files[after.test.file] = text;
    for (const auto& [file, content] : files) staged.staged[file] = {content};
    after.binding = bind_anew(services, staged, after).value();
    return after.binding.test_digest();
  };
  after.generated.clear();
  const std::string digest = stage(fresh);
  const auto plain = [&] { return subject->render(before, old_bytes, false); };
  if (stage(keep_additions(services, before, after.test.file, fresh, plain)) != digest) throw by_hand();
  after.generated = digest;
  after.rendered = sha256(fresh);
  return files;
}

}  // namespace pawl
