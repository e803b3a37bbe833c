#include "upkeep/rewriting.hpp"

#include "base/hash.hpp"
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

}  // namespace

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

}  // namespace pawl
