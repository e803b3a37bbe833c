#include "guard/adopt.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "guard/hand_written.hpp"
#include "guard/judging.hpp"
#include "guard/proof.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

constexpr const char* new_names_hint = "the test has to run on the old code, so let it use only what was there";

/// Where the test should fail: before `fix`, or before the commit that added it, or at HEAD if it is not committed.
Proof proof_for(const Git& git, const TestRef& test, std::optional<std::string> fix) {
  const Strings parts = split(replace_all(test.name, "::", "."), ".");
  const RE2 definition(
      test.file.ends_with(".py")
          ? fmt::format(R"(def\s+{}\s*\()", RE2::QuoteMeta(parts.back()))
          : fmt::format(R"(\(\s*{}\s*,\s*{}\s*\))", RE2::QuoteMeta(parts.front()), RE2::QuoteMeta(parts.back())),
      RE2::Latin1);
  const bool is_method = contains(test.name, "::");
  const RE2 owner(fmt::format(R"(class\s+{}\b)", RE2::QuoteMeta(parts.at(is_method ? parts.size() - 2 : 0))),
                  RE2::Latin1);
  const auto has_test = [&](const std::string& commit) {
    const std::string text = git.read(commit, test.file).value_or("");
    return RE2::PartialMatch(text, definition) && (!is_method || RE2::PartialMatch(text, owner));
  };
  if (!fix) fix = commit_that_added(git, has_test);
  if (!fix) return {git.resolve("HEAD").value_or(""), true, ""};
  const Strings parents = git.parents(*fix);
  return {parents.empty() ? "" : parents.front(), true, *fix};
}

std::map<TestRef, Manifest> guarded_tests(const Workspace& workspace) {
  std::map<TestRef, Manifest> guarded;
  for (const auto& file : manifest_paths(workspace.root, workspace.config)) {
    try {
      Manifest manifest = parse_manifest(read_file(workspace.root / file, max_manifest_bytes), file);
      manifest.original.reset();
      guarded.emplace(manifest.test, manifest);
    } catch (const Error&) {
      continue;  // `check` names it; and a manifest that is in the way stops the write below.
    }
  }
  return guarded;
}

Finding refused(const Manifest& manifest, const std::string& reason) {
  return {.id = manifest.id,
          .kind = manifest.kind,
          .status = Status::exploratory,
          .regression = Regression::not_ready,
          .reason = manifest.test.label() + ": " + reason,
          .signature = manifest.signature};
}

bool fails_in_own_code(const Manifest& test) {
  return test.signature.file == test.test.file || is_test_side(test.signature.file);
}

/// Whether the test stopped in its own code, at a name that came with the fix. Then it never got as far as the bug.
bool lacks_new_name(const Manifest& test) {
  const Signature& failure = test.signature;
  const bool is_absent = is_one_of(failure.type, {"ImportError", "ModuleNotFoundError"}) ||
                         (failure.type == "AttributeError" && failure.message.starts_with("module "));
  return is_absent && fails_in_own_code(test);
}

/// The same for what may also be the bug itself, such as a result of None or a file that was never written.
bool may_lack_something(const Manifest& test) {
  const Signature& failure = test.signature;
  const bool is_absent = is_one_of(failure.type, {"AttributeError", "FileNotFoundError"}) ||
                         contains(failure.message, "unexpected keyword argument");
  return is_absent && fails_in_own_code(test);
}

void write_manifests(const Workspace& workspace, const std::vector<Manifest*>& manifests, Findings& result) {
  if (manifests.empty()) return;
  Transaction transaction(workspace.root);
  FindingStore store(workspace.root);
  for (Manifest* manifest : manifests) {
    const std::string file = manifest_path(workspace.config, manifest->id);
    if (workspace.read(file)) {
      result.findings.push_back(refused(*manifest, file + " is in the way, and is left as it is"));
      continue;
    }
    manifest->record_control("adopt");
    transaction.write(file, manifest_text(*manifest));
    store.record(transaction, manifest->id, "adopt", {Verdict::proven});
    result.findings.emplace_back(finding_of(*manifest)).regression = Regression::saved;
  }
  store.flush_index(transaction);
  transaction.commit();
  append(result.warnings, store.warnings());
}

}  // namespace

Findings adopt_tests(const Workspace& workspace, const Strings& names, const std::string& fix, const Strings& tags) {
  const auto git = Git::open(workspace.root);
  if (!git) throw Error("adopting a test needs its history, and this is not a git repository", "run pawl in a clone");
  const auto fix_commit = fix.empty() ? std::nullopt : git->resolve(fix);
  if (!fix.empty() && !fix_commit)
    throw Error(fmt::format("--fix: this clone has no revision '{}'", fix), "fetch it, or name another");

  Findings result;
  const auto guarded = guarded_tests(workspace);
  std::vector<Manifest> candidates;
  for (auto& manifest : bind_hand_written(workspace, names)) {
    manifest.proof = proof_for(*git, manifest.test, fix_commit);
    manifest.tags = tags;
    if (const auto known = guarded.find(manifest.test); known != guarded.end()) {
      result.findings.push_back(finding_of(known->second));
    } else if (manifest.proof.commit.empty()) {
      result.findings.push_back(refused(
          manifest, Error("this clone has no commit before its fix", "fetch the history, or name the fix with --fix")
                        .describe()));
    } else {
      candidates.push_back(std::move(manifest));
    }
  }

  const std::vector<Proven> proofs = fail_on_buggy_commits(workspace, git.get(), addresses_of(candidates));
  std::vector<Manifest*> failed;
  std::vector<OldRun> red;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (!proofs[i].holds()) {
      const bool passes = proofs[i].judgement.verdict == Verdict::not_proven;
      result.findings.push_back(refused(
          candidates[i],
          passes ? Error(fmt::format("it passes before the fix too, on {}", short_commit(candidates[i].proof.commit)),
                         "name the commit that fixed its bug with --fix")
                       .describe()
                 : with_next_step(proofs[i].judgement.reason, new_names_hint)));
      continue;
    }
    candidates[i].signature = proofs[i].red.run.failure.value();
    candidates[i].basis = candidates[i].signature.basis();
    const std::string failure = candidates[i].signature.type + ": " + shorten(candidates[i].signature.message, 200);
    if (lacks_new_name(candidates[i])) {
      result.findings.push_back(refused(
          candidates[i],
          Error("before the fix it stops at a name that was not there yet: " + failure, new_names_hint).describe()));
      continue;
    }
    if (may_lack_something(candidates[i])) {
      result.warnings.push_back(
          Error(candidates[i].test.label() + " fails before the fix in its own code, with " + failure,
                "check that this is the bug, and not just something that the fix added")
              .describe());
    }
    failed.push_back(&candidates[i]);
    red.push_back(proofs[i].red);
  }

  const std::vector<TestRun> today = settle_receipts(workspace, failed, red);
  std::vector<Manifest*> accepted;
  for (std::size_t i = 0; i < failed.size(); ++i) {
    if (today[i].outcome == TestRun::Outcome::passed) {
      accepted.push_back(failed[i]);
    } else {
      result.findings.push_back(
          refused(*failed[i], "it does not pass today: " + judge_run(*failed[i], today[i]).reason));
    }
  }
  write_manifests(workspace, accepted, result);
  return result;
}

}  // namespace pawl
