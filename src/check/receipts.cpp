#include "check/receipts.hpp"

#include <cmath>
#include <utility>

#include "base/grouping.hpp"
#include "store/manifest_file.hpp"
#include "tree/secrets.hpp"

namespace pawl {

namespace {

Symptoms symptoms_to_store(const Workspace& workspace, const Evidence& evidence, const Undo& undo) {
  constexpr std::size_t most_per_part = 40;
  std::string buggy_code;
  for (const auto& hunk : undo) buggy_code += join(hunk.buggy, "\n") + "\n";
  Symptoms stored;
  for (Symptom symptom : evidence.proof.symptoms) {
    const bool has_part = symptom.part == 0 || std::ranges::count(undo, symptom.part, &Hunk::part) > 0;
    if (!has_part || std::cmp_greater_equal(std::ranges::count(stored, symptom.part, &Symptom::part), most_per_part))
      continue;
    // Only a failure with no place is known by its message.
    if (symptom.is_check) symptom.failure.message.clear();
    for (std::string* text : {&symptom.failure.message, &symptom.value, &symptom.test_case})
      *text = Secrets::of(workspace).hide(*text, buggy_code);
    stored.push_back(std::move(symptom));
  }
  return stored;
}

}  // namespace

Receipt receipt_from(const Services& services, const TestSpec& regression, const Evidence& evidence) {
  const bool has_red = evidence.red.failure.has_value();
  Receipt receipt = has_red ? evidence.red.seen : regression.receipt;
  if (!evidence.green.ended_green()) return receipt;
  const Receipt& green = evidence.green.seen;
  if (!has_red || (regression.adopted() && !services.tools.traits(regression).red_shows_entries))
    receipt.entries.clear();
  for (const auto& site : regression.adopted() || !has_red ? green.entries : std::vector<Site>()) {
    if (!is_in(site, receipt.entries)) receipt.entries.push_back(site);
  }
  receipt.cases = green.cases;
  std::erase_if(receipt.defines, [&](const std::string& define) { return !is_in(define, green.defines); });
  // Today's stubs are harmless only if the test failed in spite of them.
  for (const auto& name : !has_red || evidence.had_todays_runner_files ? green.allowed : Strings()) {
    if (!is_in(name, receipt.allowed)) receipt.allowed.push_back(name);
  }
  return receipt;
}

bool is_laxer(const Receipt& today, const Receipt& old, const Receipt& fresh) {
  const auto covers = [&](const Receipt& other) {
    return std::ranges::all_of(other.entries, [&](const Site& site) { return is_in(site, today.entries); });
  };
  const bool known_entries = std::ranges::all_of(
      today.entries, [&](const Site& site) { return is_in(site, old.entries) || is_in(site, fresh.entries); });
  const bool known_stubs = std::ranges::all_of(
      today.allowed, [&](const std::string& name) { return is_in(name, old.allowed) || is_in(name, fresh.allowed); });
  const bool drops_define = std::ranges::any_of(old.defines, [&](const std::string& define) {
    return is_in(define, fresh.defines) && !is_in(define, today.defines);
  });
  return drops_define || (today.compiler != old.compiler && today.compiler != fresh.compiler) ||
         !(covers(old) || covers(fresh)) || !known_entries || !known_stubs ||
         today.cases < std::min(old.cases, fresh.cases) || (today.check != old.check && today.check != fresh.check);
}

void take_evidence(const Services& services, const Evidence& evidence, Manifest& regression) {
  regression.receipt = receipt_from(services, regression, evidence);
  Proof& proof = regression.proof;
  if (evidence.holds() && !evidence.proof.undo.empty() && can_be_stored(evidence.proof.undo))
    proof.undo = evidence.proof.undo;
  if (evidence.holds() && regression.adopted())
    proof.symptoms = symptoms_to_store(services.workspace, evidence, proof.undo);
  if (regression.subject.empty() && !evidence.proof.fix.empty() && services.history.git() != nullptr)
    regression.subject = services.history.git()->subject(evidence.proof.fix);
  const Seconds roomy = 10 * evidence.green.seconds / std::max(1, evidence.green.passed);
  if (evidence.time_limit > 0) {
    regression.time_limit = evidence.time_limit;
  } else if (regression.adopted() && regression.time_limit == 0 && roomy > time_limit(services.config(), regression)) {
    regression.time_limit = static_cast<int>(std::ceil(roomy));
  }
}

Judgement verdict_with_advice(const Services& services, const TestSpec& regression, const TestRun& run) {
  Judgement judgement = verdict_of(regression, run, services.layout());
  if (judgement.verdict != Verdict::failed_differently || regression.adopted() || !run.failure) return judgement;
  if (const std::string step = services.tools.kind(regression.kind).how_to_accept(regression, *run.failure);
      !step.empty())
    judgement.reason.next = "mend it; or, if the code refuses this input on purpose, " + step;
  return judgement;
}

}  // namespace pawl
