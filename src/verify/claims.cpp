#include "verify/claims.hpp"

#include "base/grouping.hpp"
#include "check/manifest_history.hpp"
#include "proof/earlier_tests.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// The parts of each test's binding on the code of `commit`; none where it is not there.
std::vector<Binding::Hashes> parts_at(const Services& services, const std::string& commit,
                                      std::vector<TestSpec> tests) {
  std::vector<Binding::Hashes> parts(tests.size());
  Overlay then;
  try {
    for (auto& test : tests) {
      for (const auto& file : keys_of(test.binding.files)) {
        if (!then.contains(file)) then[file] = services.history.state(commit, file);
      }
      test.binding.files.clear();
    }
  } catch (const Error&) {
    return parts;  // A clone that lacks them cannot say that anything is as it was.
  }
  const auto bound = services.tools.bind(services.workspace.trial(then), addresses_of(tests));
  for (std::size_t i = 0; i < tests.size(); ++i) parts[i] = bound[i].binding.value_or(Binding()).parts;
  return parts;
}

/// Whether the test has gained cases since `commit`, where it had these parts, and lost nothing.
bool has_only_grown(const Services& services, const TestSpec& test, const std::string& commit, const Binding& then) {
  const auto changes = then.differences(test.binding);
  const auto is_growth = [](const PartChange& change) {
    return change.part == "test" || change.kind == PartChange::Kind::added;
  };
  const auto is_of_test = [](const PartChange& change) { return change == PartChange{"test"}; };
  try {
    return std::ranges::all_of(changes, is_growth) && std::ranges::any_of(changes, is_of_test) &&
           services.tools.reader(test).only_adds_cases(test.test, services.history.state(commit, test.test.file).bytes,
                                                       services.workspace.state(test.test.file).bytes);
  } catch (const Error&) {
    return false;
  }
}

enum class Growth { counts, is_no_edit };

/// Those of the tests at `positions` that are bound at their commits as their manifests say.
std::set<std::size_t> find_same(const Services& services, const Positions& positions, Growth growth,
                                const std::function<Claim::Earlier(std::size_t)>& version) {
  std::set<std::size_t> same;
  for (const auto& [commit, members] : group_by(positions, [&](std::size_t i) { return version(i).commit; })) {
    std::vector<TestSpec> tests;
    for (const std::size_t k : commit.empty() ? Positions() : members) tests.push_back(version(positions[k]).test);
    const auto parts = parts_at(services, commit, tests);
    for (std::size_t k = 0; k < tests.size(); ++k) {
      if (tests[k].binding.differences({parts[k]}).empty() ||
          (growth == Growth::is_no_edit && has_only_grown(services, tests[k], commit, {parts[k]})))
        same.insert(positions[members[k]]);
    }
  }
  return same;
}

/// The youngest commit up to the base whose version of the test is known to have been proved. While the undo fitted,
/// that was each. An edit after that was perhaps stopped, and must not pass just because the base has it by now.
std::string last_settled_commit(const Services& services, const Inspected& entry, const std::string& accepted) {
  const Undo& undo = entry.current().proof.undo;
  const auto fits = [&](const Overlay& files) {
    return !undo.empty() && place_undo(services.workspace.trial(files), undo).is_exact();
  };
  if (entry.since.empty() || accepted.empty() || fits({})) return entry.since;
  const Git& git = *services.history.git();
  if (!git.is_ancestor(accepted, entry.since)) return entry.since;
  std::string commit = entry.since;
  try {
    for (Overlay last; commit != accepted && !git.parents(commit).empty(); commit = git.parents(commit).front()) {
      Overlay files;
      for (const auto& hunk : undo) files[hunk.file] = services.history.state(commit, hunk.file);
      if (files != last && fits(files)) break;
      last = std::move(files);
    }
  } catch (const Error&) {
    return accepted;  // This clone lacks a version of the fixed files.
  }
  return commit;
}

}  // namespace

std::map<std::string, std::string> accepting_commits(const Services& services,
                                                     const std::vector<const Inspected*>& entries) {
  GitFiles blobs;
  for (const Inspected* entry : entries) blobs[entry->file] = entry->blob;
  try {
    const Git* git = services.history.git();
    if (git != nullptr) return find_accepting_commits(*git, services.config().manifests, blobs);
  } catch (const Error&) {
    return {};  // The static check has said why the repository cannot be read.
  }
  return {};
}

std::vector<Claim> claims_for(const Services& services, const std::vector<const Inspected*>& entries) {
  auto accepted = accepting_commits(services, entries);
  const Positions edited =
      where(all_positions(entries.size()), [&](std::size_t i) { return entries[i]->today.has_value(); });
  // In a shallow clone, the oldest commit may have an edit already.
  const auto as_accepted = find_same(services, edited, Growth::counts, [&](std::size_t i) {
    return Claim::Earlier{accepted[entries[i]->file], entries[i]->manifest.value()};
  });
  std::map<std::size_t, std::string> settled;
  for (const std::size_t i : edited)
    settled[i] = last_settled_commit(services, *entries[i], accepted[entries[i]->file]);
  const auto as_settled = find_same(services, edited, Growth::is_no_edit, [&](std::size_t i) {
    return Claim::Earlier{settled[i], entries[i]->current()};
  });
  std::set<std::string> fixed_files;
  for (const Inspected* entry : entries) {
    for (const auto& hunk : entry->current().proof.undo) fixed_files.insert(hunk.file);
  }
  std::map<std::string, Strings> changes;
  std::vector<Claim> claims;
  claims.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Inspected& entry = *entries[i];
    const Manifest& manifest = entry.manifest.value();
    const Manifest& recorded = entry.earlier.empty() ? manifest : entry.earlier.front().test;
    Claim& claim = claims.emplace_back(Claim{entry.current(), recorded.signature, manifest.proof});
    if (claim.proof.undo.empty()) claim.proof.undo = recorded.proof.undo;
    if (claim.proof.symptoms.empty()) claim.proof.symptoms = recorded.proof.symptoms;
    const bool is_rebound = recorded.binding.parts != manifest.binding.parts || recorded.test != manifest.test ||
                            recorded.witness != manifest.witness;
    claim.is_edited = entry.today || is_rebound;
    if (!entry.earlier.empty()) claim.earlier.push_back(entry.earlier.front());
    if (claim.earlier.empty() && !entry.since.empty()) claim.earlier.push_back({entry.since, manifest});
    if (const std::string& commit = accepted[entry.file];
        !commit.empty() && commit != entry.since && (!entry.today || as_accepted.contains(i)))
      claim.earlier.push_back({commit, manifest});
    if (!claim.earlier.empty()) {
      const auto [files, is_new] = changes.try_emplace(claim.earlier.front().commit);
      try {
        if (is_new)
          files->second =
              keys_of(earlier_tests(services.workspace, services.tools, services.history, files->first, fixed_files));
      } catch (const Error&) {
        files->second = {claim.test.test.file};  // What cannot be read counts as changed.
      }
      claim.changed = files->second;
    }
    claim.is_touched = is_rebound || (entry.today && !as_settled.contains(i));
    claim.may_stay_unproved = !claim.is_touched && claim.changed.empty() && entry.verdict() != Verdict::redirected;
    claim.is_as_proved = !claim.is_edited && claim.changed.empty() && entry.row.unproven.empty();
    if (entry.green) claim.green = *entry.green;
  }
  return claims;
}

bool was_proved_when_edited(const Services& services, const Inspected& entry, const Claim& claim) {
  if (!entry.today || entry.since.empty()) return false;
  const Git& git = *services.history.git();
  std::map<Strings, bool> by_blobs;
  const auto commit = services.history.commit_that_added([&](const std::string& one) {
    Strings blobs;
    for (const auto& [file, hash] : claim.test.binding.files) blobs.push_back(git.blob_at(one, file).value_or(""));
    const auto [has_edit, is_new] = by_blobs.try_emplace(blobs);
    if (is_new)
      has_edit->second = claim.test.binding.differences({parts_at(services, one, {claim.test}).front()}).empty();
    return has_edit->second;
  });
  if (!commit || !git.is_ancestor(*commit, entry.since)) return false;
  try {
    const Claim then{
        .test = claim.test, .bug = claim.bug, .proof = claim.proof, .is_edited = true, .may_stay_unproved = true};
    return services.prover.prove(services.workspace.trial(services.history.overlay_of(*commit)), {then}, {})
        .front()
        .holds();
  } catch (const Error&) {
    return false;  // This clone cannot make that commit.
  }
}

}  // namespace pawl
