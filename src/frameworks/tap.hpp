#pragma once

#include "frameworks/test_report.hpp"

namespace pawl {

/// Reads TAP 13 or 14, line by line. Accepts any bytes.
class TapReader {
 public:
  void read(std::string line);

  /// The points, each after the names of the subtests around it. One with subtests stands only for its own failure.
  [[nodiscard]] std::vector<ReportedCase> cases() const;

  /// How the run failed as a whole: it bailed out, or missed its plan. "" if it did neither.
  [[nodiscard]] std::string problem() const;

  [[nodiscard]] bool has_plan() const { return plan_.has_value(); }

 private:
  struct Point {
    ReportedCase reported;
    std::size_t depth = 0;
  };

  void add_point(std::size_t depth, bool is_ok, const std::string& text);

  std::vector<Point> points_;
  std::optional<std::size_t> plan_;
  std::size_t count_ = 0;  ///< Of the points that the plan is about.
  std::string bail_out_;
  std::optional<std::string> end_of_yaml_;
  bool follows_point_ = false;
  bool takes_lines_ = false;
};

std::vector<ReportedCase> read_tap(const std::string& output);

}  // namespace pawl
