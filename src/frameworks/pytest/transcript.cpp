#include "frameworks/pytest/transcript.hpp"

#include <fmt/format.h>

namespace pawl {

Transcript::Transcript(const std::string& text, Strings files) : tests(files.size()), files_(std::move(files)) {
  for (const auto& line : split_lines(text)) {
    if (Json event = Json::parse(line, nullptr, false); event.is_object() && !event.empty()) note(std::move(event));
  }
}

void Transcript::note_death(const Termination& end) {
  if (running_) tests.at(*running_).death = end;
  for (const std::size_t i : running_ ? std::vector<std::size_t>() : unit_) {
    // A file that takes pytest down while it is imported must not cost the others their verdicts.
    if (tests[i].finished || (!collecting_.empty() && files_[i] != collecting_)) continue;
    tests[i].obstacle = fmt::format("pytest ended with {} before it ran the test", end.describe());
  }
  running_.reset();
  collecting_.clear();
}

void Transcript::note(Json event) {
  const std::string name = event.begin().key();
  const Json value = event.front();
  if (name == "unit") unit_ = value.get<std::vector<std::size_t>>();
  if (name == "unit" || name == "exited") running_.reset();
  if (name == "collecting") collecting_ = value;
  if (name == "running") running_ = value.get<std::size_t>();
  if (name == "died") note_death(Termination::from_wait_status(value));
  if (name == "error") error = Reason(value.get<std::string>(), event.at("hint"));
  if (name == "timed_out") timed_out = true;
  if (name == "stopped") stopped = true;
  if (name == "done") done = true;
  for (const std::size_t i : name == "uncollected" ? unit_ : std::vector<std::size_t>()) {
    if (files_[i] != collecting_ && !collecting_.empty()) continue;
    const bool is_skip = event.at("skipped");
    tests[i].obstacle = Reason("pytest could not collect its file: " + last_lines(value.get<std::string>(), 6), "",
                               is_skip ? Cause::switched_off : Cause::does_not_load);
  }
  if (name == "context") {
    const Strings context = split(value.get<std::string>(), "|");
    if (context.size() == 2)
      return tests.at(std::stoul(context[0])).coverage.add_line_arcs(event.at("arcs"), context[1]);
    Coverage at_start;
    at_start.add_line_arcs(event.at("arcs"), "");
    for (const std::size_t i : unit_) {
      for (const auto& [file, lines] : at_start.lines) tests[i].lines_at_start[file].insert(lines.begin(), lines.end());
    }
  }
  if (name == "case")
    tests.at(value).cases.push_back(std::move(event));
  else if (name == "finished")
    tests.at(value).finished = std::move(event);
}

}  // namespace pawl
