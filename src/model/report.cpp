#include "model/report.hpp"

namespace pawl {
namespace {

int severity(const Judgement& judgement) {
  if (judgement.verdict == Verdict::intact || judgement.verdict == Verdict::edited) return 0;
  if (judgement.reason.cause == Cause::fail_fast) return 2;
  return 1 + 2 * exit_code(judgement.verdict);
}

}  // namespace

Row Row::of(const Manifest& manifest, const std::string& manifest_file, Judgement judgement) {
  const Verdict verdict = judgement.verdict;
  const bool test_is_there = verdict != Verdict::missing && verdict != Verdict::moved && verdict != Verdict::invalid &&
                             verdict != Verdict::retired;
  return {.id = manifest.id,
          .judgement = std::move(judgement),
          .target = manifest.target,
          .title = manifest.adopted() ? manifest.test.label() : manifest.signature.headline(),
          .test = manifest.test,
          .file = test_is_there ? manifest.test.file : manifest_file,
          .unproven = manifest.controls.empty() || manifest.retired ? "" : manifest.controls.back().unproven,
          .subject = manifest.subject,
          .refs = manifest.refs};
}

void Row::worsen(const Judgement& other) {
  if (severity(other) > severity(judgement)) judgement = other;
}

int Report::exit_code() const {
  int code = errors.empty() ? 0 : 2;
  for (const auto& row : rows) {
    const bool skipped = row.judgement.reason.cause == Cause::fail_fast;
    code = std::max(code, skipped ? 1 : pawl::exit_code(row.judgement.verdict));
  }
  return code;
}

}  // namespace pawl
