#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/json.hpp"
#include "base/process.hpp"
#include "model/coverage.hpp"
#include "model/reason.hpp"

namespace pawl {

/// What pawl's plugin wrote during one pytest session; see sessions.py for the events.
struct Transcript {
  struct Test {
    std::vector<Json> cases;
    std::optional<Json> finished;      ///< The event, once all its cases have ended.
    std::optional<Termination> death;  ///< Of the process that was running it.
    std::optional<Reason> obstacle;
    Coverage coverage;
    LinesByFile lines_at_start;
  };

  std::vector<Test> tests;
  std::optional<Reason> error;
  bool timed_out = false;
  bool stopped = false;
  bool done = false;

  /// `files` has the file of each test.
  Transcript(const std::string& text, Strings files);

  /// Blames what was going on for the end of its process.
  void note_death(const Termination& end);

 private:
  void note(Json event);

  Strings files_;
  std::string collecting_;
  std::optional<std::size_t> running_;
  std::vector<std::size_t> unit_;
};

}  // namespace pawl
