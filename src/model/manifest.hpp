#pragma once

#include "model/test_spec.hpp"

namespace pawl {

/// The input as it was before minimizing.
struct Original {
  std::string sha256;
  std::string base64;  ///< Dropped by bulk loading, to bound memory.
};

/// One accepted version of the test.
struct Control {
  std::string id;
  std::string action;  ///< save, adopt, rebind, pin or original.
  std::string date;
  std::string replaces;
  std::string unproven;  ///< The reason, if it was accepted without being seen to fail.
};

struct Retirement {
  std::string reason;
  std::string date;
  std::string superseded_by;

  [[nodiscard]] std::string describe() const {
    return reason + (superseded_by.empty() ? "" : " (superseded by " + superseded_by + ")");
  }
};

/// The committed record of one regression: its test, and what no run depends on.
struct Manifest : TestSpec {
  Strings tags = {};
  Strings refs = {};  ///< Issues, advisories and the like.
  std::string basis = {};
  std::string subject = {};  ///< Of the fix's commit.
  std::optional<Original> original = {};
  std::vector<Control> controls = {};
  std::optional<Retirement> retired = {};

  /// Appends a control for the present test, witness and binding.
  void record_control(const std::string& action, const std::string& unproven = "");

  /// The last control, if it was recorded for the present test, witness and binding.
  [[nodiscard]] const Control* current_control() const;

  /// Whether both guard the same thing in the same way.
  [[nodiscard]] bool same_guard(const Manifest& other) const;
};

}  // namespace pawl
