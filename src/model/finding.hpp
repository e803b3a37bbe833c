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
  std::optional<Manifest> manifest;
};

/// The result of a command that finds, saves or lists.
struct Findings {
  std::vector<Finding> findings;
  Strings notes;
  Strings warnings;
  Strings errors;

  [[nodiscard]] bool any_not_ready() const {
    return std::ranges::any_of(findings, [](const Finding& one) { return one.regression == Regression::not_ready; });
  }
};

std::string_view to_string(Status status);
std::string_view to_string(Regression regression);

/// The finding that a manifest stands for, in a clone that has no store.
Finding finding_of(const Manifest& manifest);

/// What the evidence shows, and what it does not.
std::string claims_of(const Finding& finding);

}  // namespace pawl
