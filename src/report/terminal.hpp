#pragma once

#include <string>
#include <string_view>

#include "capture/catalog.hpp"
#include "model/report.hpp"
#include "setup/doctor.hpp"
#include "upkeep/bisect.hpp"

namespace pawl {

/// Builds text for people. All that it is given is made printable first.
class Page {
 public:
  enum class Tone { plain, good, bad, broken, quiet };

  explicit Page(bool color) : color_(color) {}

  /// `label` in its tone and padded to `width`, then `text`, whose further lines are indented to match.
  void line(std::string_view label, Tone tone, std::size_t width, std::string_view text);
  void line(std::string_view text) { line("", Tone::plain, 0, text); }
  void messages(const Strings& notes, const Strings& warnings, const Strings& errors);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool color_;
  std::string text_;
};

void write_findings(Page& page, const Findings& findings, bool verbose);
void write_bisection(Page& page, const Bisection& bisection);
void write_card(Page& page, const Card& card);
void write_report(Page& page, const Report& report, bool verbose);
void write_diagnoses(Page& page, const std::vector<Diagnosis>& diagnoses);

/// "3 tests: 2 passed, 1 reproduced".
std::string summary_of(const Report& report);
std::string summary_of(const Findings& findings);

/// The rows of an evidence card, as label and text.
std::vector<std::pair<std::string, std::string>> card_rows(const Card& card);

}  // namespace pawl
