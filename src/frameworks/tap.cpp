#include "frameworks/tap.hpp"

#include <fmt/format.h>

#include "failure/report_lines.hpp"

namespace pawl {

void TapReader::read(std::string line) {
  constexpr std::size_t longest_output = 100'000;
  static const Pattern point(R"(( *)(not )?ok(?: +(?:\d+\b)? *(?:- +|-$)?(.*))?)");
  static const Pattern plan(R"(1\.\.(\d{1,9})\s*(#.*)?)");
  static const Pattern noise(
      R"(\s*(---|\.\.\.|\d+\.\.\d+.*|duration_ms:.*|# (Subtest|tests|pass|fail|Looks like)\b.*)?)");
  line = clean_text(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
  const bool is_in_yaml = end_of_yaml_.has_value();
  if (line == end_of_yaml_) end_of_yaml_.reset();
  if (std::exchange(follows_point_, false) && line.starts_with(' ') && trim(line) == "---")
    end_of_yaml_ = replace_all(line, "---", "...");
  std::string indent;
  std::string negation;
  std::string text;
  if (!is_in_yaml && bail_out_.empty() && RE2::FullMatch(line, point, &indent, &negation, &text))
    return add_point(indent.size(), negation.empty(), text);
  if (std::size_t planned = 0; !is_in_yaml && RE2::FullMatch(line, plan, &planned)) plan_ = planned;
  if (!is_in_yaml && trim(line).starts_with("Bail out!")) bail_out_ = trim(line);
  takes_lines_ = takes_lines_ && (line.empty() || line.starts_with(' ') || line.starts_with('#'));
  if (!takes_lines_ || RE2::FullMatch(line, noise) || points_.back().reported.output.size() > longest_output) return;
  ReportedCase& last = points_.back().reported;
  last.output += line + "\n";
  if (!contains(last.output, " stack:")) last.said += "\n" + std::string(trim(line));
}

void TapReader::add_point(std::size_t depth, bool is_ok, const std::string& text) {
  using enum ReportedCase::Status;
  static const Pattern parts(R"(((?:\\.|\\$|[^\\])*?)(?:\s*#\s*((?i:skip|todo)).*| # time=.*)?)");
  static const Pattern escape(R"(\\([\\#]))");
  std::string name = text;
  std::string directive;
  RE2::FullMatch(text, parts, &name, &directive);
  RE2::GlobalReplace(&name, escape, R"(\1)");
  count_ += depth == 0 ? 1 : 0;
  follows_point_ = true;
  bool is_parent = false;
  bool has_failed_part = false;
  for (auto part = points_.rbegin(); part != points_.rend() && part->depth > depth; ++part) {
    part->reported.path.insert(part->reported.path.begin(), name);
    part->depth = depth;
    is_parent = true;
    has_failed_part = has_failed_part || part->reported.status == failed;
  }
  const bool has_failed = !is_ok && directive.empty();
  takes_lines_ = has_failed && !has_failed_part;
  if (is_parent && !takes_lines_) return;
  const auto status = has_failed ? failed : directive.empty() ? passed : skipped;
  points_.push_back({{{name}, status, has_failed ? name + "\n" : "", has_failed ? name : ""}, depth});
}

std::vector<ReportedCase> TapReader::cases() const {
  std::vector<ReportedCase> cases;
  cases.reserve(points_.size());
  for (const Point& point : points_) cases.push_back(point.reported);
  return cases;
}

std::string TapReader::problem() const {
  if (!bail_out_.empty() || !plan_ || plan_ == count_) return bail_out_;
  return fmt::format("it planned {}, and ran {}", count_of(*plan_, "test"), count_);
}

std::vector<ReportedCase> read_tap(const std::string& output) {
  TapReader reader;
  for (const auto& line : split_lines(output)) reader.read(line);
  return reader.cases();
}

}  // namespace pawl
