#include "report/terminal.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "base/hash.hpp"
#include "check/fix_messages.hpp"
#include "git/diff.hpp"
#include "git/git.hpp"
#include "report/ledger_output.hpp"

namespace pawl {
namespace {

/// The first line of a reason, or all of it if that line only leads up to the cause.
std::string gist_of(const std::string& reason) {
  const std::string first = split(reason, "\n").front();
  return first.ends_with(':') ? reason : shorten(first, 200);
}

using Tone = Page::Tone;

constexpr std::size_t few = 30;  // Beyond this, lines that say all is well would bury the others.

Tone tone_of(Verdict verdict) { return std::array{Tone::good, Tone::bad, Tone::broken}.at(exit_code(verdict)); }

template <typename Key>
std::string tally(const std::map<Key, std::size_t>& counts) {
  Strings parts;
  for (const auto& [key, count] : counts) parts.push_back(fmt::format("{} {}", count, to_string(key)));
  return parts.empty() ? "" : ": " + join(parts, ", ");
}

std::string next_command(const Finding& finding) {
  const std::string verify = fmt::format("pawl verify {} --allow-unsafe-artifacts", finding.id);
  if (finding.manifest && finding.manifest->retired) return "to guard it again, revert the commit that retired it";
  if (finding.manifest)
    return "to run every regression: pawl verify --ci\nto run this one, with its original inputs: " + verify;
  if (finding.status == Status::expected) return "nothing: this is documented behaviour";
  return fmt::format("deal with the reason, then: pawl save {}{} .pawl/findings/{}/originals\nto replay it: {}",
                     finding.target, finding.call.callable.empty() ? "" : ":" + finding.call.callable, finding.id,
                     verify);
}

/// A Python witness is JSON, which a second layer of quotes would make hard to read.
std::string show_witness(const Finding& finding, std::size_t limit) {
  if (finding.call.callable.empty()) return preview(finding.witness, limit);
  return printable(shorten(trim(finding.witness), limit));
}

std::string describe_proof(const Manifest& manifest) {
  if (!manifest.proof.on_commit) return "seen to fail when it was saved; no commit is known to have the bug";
  return fmt::format("seen to fail on {}{}", short_commit(manifest.proof.commit),
                     manifest.proof.fix.empty() ? "" : ", before the fix " + short_commit(manifest.proof.fix));
}

std::string describe_history(const Card& card) {
  Strings lines;
  for (const auto& control : card.finding.manifest ? card.finding.manifest->controls : std::vector<Control>()) {
    lines.push_back(fmt::format("{} {} {}{}{}", control.date, control.action, control.id,
                                control.replaces.empty() ? "" : ", replacing " + control.replaces,
                                control.unproven.empty() ? "" : ", unproven: " + control.unproven));
  }
  for (const Json& event : card.events) {
    if (event.value("event", Json()) != "verify") continue;
    lines.push_back(fmt::format("{} verify: {}", event.at("time").get<std::string>(),
                                replace_all(compact_json(event.value("result", Json())), "\"", "")));
  }
  std::ranges::stable_sort(lines, {}, [](const std::string& line) { return line.substr(0, line.find(' ')); });
  return last_lines(join(lines, "\n"), 20);
}

/// The first stack in what a failing run printed.
std::string stack_in(const std::string& log) {
  static const RE2 frame(R"re(\s*(#\d+ .*:\d+|File ".*", line \d+.*|at .*:\d+\)?))re", RE2::Latin1);
  constexpr std::size_t deepest = 12;
  Strings frames;
  for (const auto& line : split_lines(log)) {
    if (trim(line).empty() && !frames.empty()) break;
    if (RE2::FullMatch(line, frame) && !contains(line, "<regression>") && frames.size() < deepest)
      frames.emplace_back(trim(line));
  }
  return join(frames, "\n");
}

std::string about_fix(const std::string& subject, const Strings& refs) {
  if (subject.empty()) return refs.empty() ? "" : "refs: " + join(refs, ", ");
  return fmt::format("{}: {}{}", reads_as_fix(subject, subject) ? "fix" : "change", subject,
                     refs.empty() ? "" : " (" + join(refs, ", ") + ")");
}

std::string describe_undo(const Undo& undo) {
  Strings lines;
  for (const auto& hunk : undo) {
    lines.push_back(hunk.file + (hunk.scope == Hunk::Scope::added_file ? " is removed" : ":"));
    lines.push_back(show_changes(hunk.fixed, hunk.buggy, {{0, hunk.fixed.size(), 0, hunk.buggy.size()}}, 8));
  }
  std::erase(lines, "");
  return shorten(join(lines, "\n"), 2000);
}

/// Tests that guard nothing are the usual outcome of a long history, so there they are only counted.
void write_survey(Page& page, const Findings& findings, bool verbose) {
  const Survey& survey = findings.survey.value();
  const bool lists_all = verbose || (survey.dry_run && survey.changes <= few);
  for (const auto& finding : findings.findings) {
    if (!finding.manifest || (!lists_all && findings.findings.size() > few)) continue;
    const std::string about = about_fix(finding.manifest->subject, {});
    page.line(finding.regression == Regression::none ? "proven" : to_string(finding.regression), Tone::good, 20,
              finding.manifest->test.label() + "\n" +
                  (survey.dry_run ? "without the change: " + finding.signature.headline() : about));
  }
  for (const auto& test : lists_all ? survey.passed_over : std::vector<PassedOver>())
    page.line(to_string(test.why), Tone::quiet, 20, test.test.label() + "\n" + gist_of(test.reason));
}

void write_plan(Page& page, const Report& report) {
  std::map<std::string_view, const Row*> rows;
  for (const auto& row : report.rows) rows[row.id] = &row;
  for (const auto& job : report.jobs)
    page.line(fmt::format("{}  seed {:<4} {}", job.id, job.seed, rows.at(job.id)->test.label()));
  const auto& stats = report.stats;
  page.line(fmt::format("{} selected, {}, {} dropped: {}", count_of(stats.at("tests"), "test"),
                        count_of(stats.at("raw_jobs"), "raw job"),
                        count_of(stats.at("duplicates_dropped"), "duplicate"), count_of(stats.at("jobs"), "job")));
}

}  // namespace

void Page::line(std::string_view label, Tone tone, std::size_t width, std::string_view text) {
  constexpr std::array codes{"", "\033[32m", "\033[1;31m", "\033[1;33m", "\033[2m"};
  const bool colored = color_ && tone != Tone::plain;
  text_ +=
      fmt::format("{}{}{}", colored ? codes.at(static_cast<std::size_t>(tone)) : "", label, colored ? "\033[0m" : "");
  text_.append(width - std::min(width, label.size()), ' ');
  text_ += replace_all(printable(trim(text)), "\n", "\n" + std::string(width, ' ')) + "\n";
}

void Page::messages(const Strings& notes, const Strings& warnings, const Strings& errors) {
  for (const auto& note : notes) line("note:", Tone::quiet, 6, note);
  for (const auto& warning : warnings) line("warning:", Tone::broken, 9, warning);
  for (const auto& error : errors) line("error:", Tone::bad, 7, error);
}

std::string summary_of(const Findings& findings) {
  std::map<Status, std::size_t> counts;

  std::size_t proved = 0;
  for (const auto& finding : findings.findings) {
    ++counts[finding.status];

    proved += finding.manifest ? 1 : 0;
  }
  const auto saved = std::ranges::count(findings.findings, Regression::saved, &Finding::regression);
  const std::string news = saved == 0 ? "" : "; " + count_of(saved, "regression") + " saved";
  if (findings.ledger && !findings.survey) return summary_of(*findings.ledger, false) + news;
  const auto refused = std::ranges::count_if(findings.findings, [](const Finding& one) {
    return one.regression == Regression::not_ready && one.target.empty();
  });
  if (!findings.ledger && refused > 0)
    return fmt::format("{}: {} refused{}", count_of(findings.findings.size(), "test"), refused, news);
  if (!findings.survey || !findings.ledger) return count_of(findings.findings.size(), "finding") + tally(counts) + news;
  std::map<PassedOver::Why, std::size_t> reasons;
  for (const auto& test : findings.survey->passed_over) ++reasons[test.why];
  const std::string rest =
      reasons.empty() ? ""
                      : "\n" + count_of(findings.survey->passed_over.size(), "test") + " passed over" + tally(reasons);
  return fmt::format("{}; {} proved{}{}", summary_of(*findings.ledger, findings.survey->dry_run),
                     count_of(proved, "test"), news, rest);
}

void write_bisection(Page& page, const Bisection& bisection) {
  const auto commit = [&](const char* label, const Bisection::Commit& one) {
    page.line(label, Tone::quiet, 12, short_commit(one.id) + "  " + one.subject);
  };
  commit("introduced", bisection.introduced);
  bisection.fixed ? commit("fixed", *bisection.fixed) : page.line("fixed", Tone::quiet, 12, "by no commit yet");
  page.line("affected", Tone::quiet, 12,
            bisection.affected_tags.empty() ? "no tag" : join(bisection.affected_tags, ", "));
  if (!bisection.fixed_in.empty()) page.line("fixed in", Tone::quiet, 12, bisection.fixed_in);
  if (!bisection.affected_branches.empty())
    page.line("branches", Tone::quiet, 12, join(bisection.affected_branches, ", "));
  for (const auto& one : bisection.skipped) commit("skipped", one);
  page.messages({}, bisection.warnings, {});
}

void write_findings(Page& page, const Findings& findings, bool verbose) {
  if (findings.survey) write_survey(page, findings, verbose);
  for (const auto& finding : findings.findings) {
    if (findings.survey && finding.manifest) continue;
    if (finding.regression == Regression::not_ready && finding.target.empty()) {
      page.line("refused", Tone::broken, 13, finding.reason);
      continue;
    }
    std::string text = finding.id + (finding.target.empty() ? "" : "  " + finding.target);
    if (finding.signature.is_known()) text += "  " + finding.signature.headline();
    if (finding.inputs > 1) text += ", " + count_of(finding.inputs, "input");
    if (!finding.manifest && finding.status == Status::supported)
      text += fmt::format("\ninput{}{}: {}", finding.call.callable.empty() ? "" : " to ", finding.call.callable,
                          show_witness(finding, 100));
    if (finding.manifest && !finding.manifest->retired)
      text += fmt::format("\n{}: {}", finding.regression == Regression::none ? "proven" : to_string(finding.regression),
                          finding.manifest->adopted() ? finding.manifest->test.label() : finding.manifest->test.file);
    if (const std::string about = finding.manifest ? about_fix(finding.manifest->subject, finding.manifest->refs) : "";
        !about.empty())
      text += "\n" + about;
    if (!finding.reason.empty())
      text += (finding.regression == Regression::not_ready ? "\nnot_ready: " : "\n") + finding.reason;
    if (finding.manifest && finding.manifest->retired && finding.inputs > 0) text += "\nnext: " + next_command(finding);
    page.line(to_string(finding.status),
              std::array{Tone::bad, Tone::broken, Tone::quiet}.at(static_cast<std::size_t>(finding.status)), 13, text);
  }
  page.messages(findings.notes, findings.warnings, findings.errors);
  if (findings.ledger) write_ledger(page, *findings.ledger, verbose);
  if (findings.ledger || !findings.findings.empty() || findings.errors.empty()) page.line(summary_of(findings));
  if (findings.ledger && !findings.ledger->next.empty()) page.line("next:", Tone::quiet, 6, findings.ledger->next);
}

std::vector<std::pair<std::string, std::string>> card_rows(const Card& card) {
  const Finding& finding = card.finding;
  const Signature& signature = finding.signature;
  const Minimization& minimized = finding.minimization;
  const auto& manifest = finding.manifest;
  const bool has_witness = !manifest || manifest->witness;
  const std::string witness_file =
      manifest && manifest->witness ? manifest->witness->file : ".pawl/findings/" + finding.id + "/witness";
  std::vector<std::pair<std::string, std::string>> rows{
      {"status", fmt::format("{}{}", to_string(finding.status),
                             finding.regression == Regression::not_ready ? ", not_ready" : "")},
      {"reason", finding.reason},
      {"target", finding.target + (finding.call.callable.empty() ? "" : ":" + finding.call.callable)},
      {"failure", fmt::format("{} ({}){}", signature.type, to_string(signature.kind),
                              signature.message.empty() ? "" : ": " + signature.message)},
      {"where", signature.file.empty()
                    ? signature.function
                    : fmt::format("{}:{} in {}", signature.file, signature.line, signature.function)},
      {"stack", stack_in(finding.log)},
      {"witness", has_witness ? fmt::format("{}\n{}, {}\nsha256 {}", show_witness(finding, 200), witness_file,
                                            count_of(finding.witness.size(), "byte"), sha256(finding.witness))
                              : ""},
      {"basis", finding.basis + (finding.replays == 0 ? ""
                                                      : fmt::format("; {} of {} replays matched",
                                                                    finding.matching_replays, finding.replays))},
      {"minimized", minimized.runs == 0
                        ? minimized.stopped
                        : fmt::format("from {} in {}; stopped because {}", count_of(minimized.from_bytes, "byte"),
                                      count_of(minimized.runs, "run"), minimized.stopped)},
      {"inputs", finding.inputs == 0 ? "" : std::to_string(finding.inputs)},
      {"messages", finding.messages.size() > 1 ? join(finding.messages, "\n") : ""},
      {"test", manifest ? manifest->test.label() : ""},
      {"fix", manifest ? manifest->subject : ""},
      {"refs", manifest ? join(manifest->refs, ", ") : ""},
      {"undo", manifest ? describe_undo(manifest->proof.undo) : ""},
      {"proof", manifest ? describe_proof(*manifest) : ""},
      {"history", describe_history(card)},
      {"claims", claims_of(finding)},
      {"next", next_command(finding)}};
  std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
  return rows;
}

void write_card(Page& page, const Card& card) {
  page.line(card.finding.id + "  " + card.finding.signature.headline());
  for (const auto& [label, text] : card_rows(card)) page.line("  " + label, Tone::quiet, 13, text);
}

std::string summary_of(const Report& report) {
  std::map<Verdict, std::size_t> tests;
  std::map<Verdict, std::size_t> jobs;
  for (const auto& row : report.rows) ++tests[row.judgement.verdict];
  for (const auto& job : report.jobs) {
    if (job.verdict) ++jobs[*job.verdict];
  }
  const std::string summary = count_of(report.rows.size(), "test") + tally(tests);
  const auto unproved =
      std::ranges::count_if(report.rows, [](const Row& row) { return !row.proof.empty() && row.proof != "undo"; });
  return summary + (unproved == 0 ? "" : fmt::format(", {} without an undo", unproved)) +
         (jobs.empty() || jobs == tests ? "" : fmt::format("; {}{}", count_of(report.jobs.size(), "job"), tally(jobs)));
}

void write_report(Page& page, const Report& report, bool verbose) {
  std::vector<const Row*> shown;
  std::size_t width = 0;
  for (const auto& row : report.rows) {
    const bool is_routine =
        is_in(row.judgement.verdict, std::array{Verdict::intact, Verdict::passed}) && row.judgement.reason.empty();
    if (is_routine && ((report.rows.size() > few && !verbose) || report.command == "plan")) continue;
    shown.push_back(&row);
    width = std::max(width, to_string(row.judgement.verdict).size() + 2);
  }
  std::ranges::stable_sort(shown, {}, [](const Row* row) { return exit_code(row->judgement.verdict); });
  for (const Row* row : shown) {
    const std::string reason = row->judgement.reason.describe();
    const bool repeats_title = reason.starts_with(row->title);
    const std::string title =
        row->id + (row->target.empty() ? "" : "  " + row->target) + "  " + (repeats_title ? "" : row->title);
    const std::string about = about_fix(row->subject, row->refs);
    Strings lines = repeats_title ? Strings{title + reason, about} : Strings{title, about, reason};
    if (verbose) append(lines, row->steps);
    std::erase(lines, "");
    page.line(to_string(row->judgement.verdict), tone_of(row->judgement.verdict), width, join(lines, "\n"));
  }
  if (report.command == "plan" && report.stats.contains("jobs")) write_plan(page, report);
  if (report.stats.contains("selected")) {
    page.line(fmt::format("changes: {} selected, {} fell back, {} left out",
                          count_of(report.stats.at("selected"), "test"), report.stats.at("fell_back"),
                          count_of(report.stats.at("jobs_left_out"), "job")));
  }
  page.messages(report.notes, report.warnings, report.errors);
  if (report.command != "plan" && (!report.rows.empty() || report.errors.empty())) page.line(summary_of(report));
}

void write_diagnoses(Page& page, const std::vector<Diagnosis>& diagnoses) {
  for (const auto& one : diagnoses) {
    const Tone tone = one.found ? Tone::good : one.needed ? Tone::bad : Tone::quiet;
    page.line(one.found    ? "found"
              : one.needed ? "needed"
                           : "absent",
              tone, 8, one.name + ": " + one.detail + (one.found ? "" : "\nnext: " + one.remedy));
  }
}

}  // namespace pawl
