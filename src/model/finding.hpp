#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/manifest.hpp"

namespace pawl {

enum class Status { supported, exploratory, expected };

/// Whether a finding has a regression, and if it is new.
enum class Regression { none, saved, known, not_ready };

struct Input {
  std::string bytes;
  Call call = {};
  std::string origin = {};  ///< Where it came from, for messages.
};

struct Minimization {
  std::size_t from_bytes = 0;
  std::size_t runs = 0;
  double seconds = 0;
  std::string stopped;
};

/// One distinct failure, with its evidence card.
struct Finding {
  std::string id;
  std::string kind;
  std::string target;
  Call call;
  Status status = Status::supported;
  Regression regression = Regression::none;
  std::string reason;
  Signature signature;
  std::string basis;
  std::size_t inputs = 0;
  Strings messages;  ///< The distinct ones in the group, so that a wrong merge shows.
  int replays = 0;
  int matching_replays = 0;
  Minimization minimization;
  std::string witness;
  Strings originals;
  std::string log;
  std::optional<Proof> fixed;     ///< The commits around the fix, for an input that fails no more.
  bool pins = false;              ///< Nothing fails without the fix, so the test has to assert today's result.
  bool is_partly_undone = false;  ///< Some lines of the fix are gone, so its commits have to confirm the failure.
  std::optional<Manifest> manifest;
};

/// Whether the bug of one change could come back unnoticed.
struct Account {
  enum class State { guarded, unguarded, rewritten, inconclusive, not_tried };
  enum class Guard { none, own_test, other_test, generated_test };

  std::string commit;  ///< "" for uncommitted work.
  std::string subject;
  bool is_fix = false;
  State state = State::not_tried;
  Guard guard = Guard::none;
  Strings regressions = {};
  Strings tests = {};
  std::string reason = {};  ///< For a guarded fix, where its guard falls short.

  /// For whoever writes the missing test of a fix.
  struct Gap {
    std::string message;
    std::string undo = {};  ///< As a patch; none if too little of the fix is left.
    Strings nearest_tests = {};
    bool was_searched = false;  ///< For an input, in vain.
  };
  std::optional<Gap> gap = {};

  [[nodiscard]] bool counts() const { return is_fix && state != State::not_tried; }
};

/// Every change of a range, newest first.
struct Ledger {
  std::vector<Account> accounts;
  std::string next = {};  ///< How to close the gaps.
};

/// A test that a change brought, and that guards no fix.
struct PassedOver {
  enum class Why { passes_without_fix, new_api, fails_today, inconclusive, flaky };

  TestRef test;
  std::string commit;  ///< "" for uncommitted work.
  Why why = Why::inconclusive;
  std::string reason;
};

/// What `adopt --since` has to say besides its findings.
struct Survey {
  bool dry_run = false;
  std::size_t changes = 0;  ///< How many were looked at.
  std::vector<PassedOver> passed_over;
};

/// The result of a command that finds, saves or lists.
struct Findings {
  std::vector<Finding> findings;
  Strings notes;
  Strings warnings;
  Strings errors;
  std::optional<Survey> survey;
  std::optional<Ledger> ledger;

  [[nodiscard]] bool any_not_ready() const {
    return std::ranges::any_of(findings, [](const Finding& one) { return one.regression == Regression::not_ready; });
  }
};

std::string_view to_string(Status status);
std::string_view to_string(Regression regression);
std::string_view to_string(PassedOver::Why why);
std::string_view to_string(Account::State state);
std::string_view to_string(Account::Guard guard);

/// The finding that a manifest stands for, in a clone that has no store.
Finding finding_of(const Manifest& manifest);

/// What the evidence shows, and what it does not.
std::string claims_of(const Finding& finding);

}  // namespace pawl
