#include "frameworks/symptoms.hpp"

#include <re2/re2.h>

#include "failure/wrong_value.hpp"

namespace pawl {
namespace {

std::string portable(const Workspace& tree, std::string text) {
  constexpr std::size_t longest = 200;
  static const RE2 own_path("(" + RE2::QuoteMeta(scratch_folder().native()) + "|" +
                                RE2::QuoteMeta(tree.cache().native()) +
                                R"()[^\s'":,)\]]*?(/[^\s'":,)\]/]*)?($|[\s'":,)\]]))",
                            RE2::Latin1);
  RE2::GlobalReplace(&text, own_path, R"(*\2\3)");
  text = replace_all(printable(mask_addresses(text)), "\n", "\\n");
  // Long values often differ only near their ends.
  return text.size() <= longest ? text : printable(text.substr(0, longest)) + "... #" + short_hash(text).substr(0, 8);
}

}  // namespace

Symptoms read_symptoms(const Workspace& tree, const TestSpec& regression, const RunFacts& run) {
  if (!run.failure) return {};
  std::vector<FailedCase> cases = run.failed_cases;
  if (std::ranges::none_of(cases, [&](const FailedCase& one) { return one.failure.key == run.failure->key; }))
    cases.push_back({"", *run.failure, run.failure->message});
  std::map<std::string, Strings> lines;
  Symptoms symptoms;
  for (const auto& one : cases) {
    const std::string& file = one.failure.file;
    Symptom& symptom = symptoms.emplace_back(
        Symptom{.test_case = one.name, .failure = one.failure, .is_told_apart = one.is_told_apart});
    if (!regression.adopted()) continue;
    symptom.test_case = portable(tree, one.name);
    if (!file.empty()) symptom.failure.message = portable(tree, one.failure.message);
    symptom.is_check = !file.empty() && regression.is_own_failure(one.failure, tree.config.layout);
    if (!symptom.is_check) continue;
    if (!lines.contains(file)) lines[file] = split_lines(clean_text(tree.state(file).bytes));
    symptom.check = statement_on(lines[file], one.failure.line);
    // C's assert() says only what stands in the source.
    if (one.failure.type == "assert" || one.failure.kind == FailureKind::sanitizer) continue;
    // So does a message that is spelled out in the check, and which may be reworded.
    if (!one.is_value && contains(symptom.check, '"' + one.text + '"')) continue;
    symptom.value = portable(tree, one.is_value ? one.text : wrong_value_in(one.text, symptom.check));
    if (symptom.value.empty()) symptom.value = "nothing";
  }
  return symptoms;
}

}  // namespace pawl
