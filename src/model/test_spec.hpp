#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/layout.hpp"
#include "model/signature.hpp"
#include "model/symptom.hpp"

namespace pawl {

struct TestRef {
  std::string file;
  std::string name;

  [[nodiscard]] std::string label() const { return file + "::" + name; }
  [[nodiscard]] std::string short_name() const { return name.substr(name.find_last_of(".:") + 1); }
  auto operator<=>(const TestRef&) const = default;
};

struct WitnessRef {
  std::string file;
  std::string sha256;

  bool operator==(const WitnessRef&) const = default;
};

/// One way in which a binding differs from another.
struct PartChange {
  enum class Kind { changed, gone, added };

  std::string part;
  Kind kind = Kind::changed;

  [[nodiscard]] bool is_setting() const { return part.starts_with("setting "); }

  /// The other file that the part belongs to, or "" for the test's own and for a setting.
  [[nodiscard]] std::string file() const { return contains(part, ": ") ? part.substr(0, part.find(": ")) : ""; }
  [[nodiscard]] std::string describe() const;
  bool operator==(const PartChange&) const = default;
};

/// Everything that a test depends on, as hashes.
struct Binding {
  using Hashes = std::map<std::string, std::string>;

  /// Of tokens, by a name that people can read: "test", "helper f", "setting argv", "fuzz/a.cpp: harness".
  /// A name with ": " belongs to the file before it.
  Hashes parts;

  /// Of the bytes of each file that was consulted; "" where a file would have counted but was absent.
  Hashes files;

  /// The version of the binder. Hashes from different versions say nothing about each other.
  int binder = 1;

  [[nodiscard]] std::string digest() const;

  /// Over the parts in the test's own file.
  [[nodiscard]] std::string test_digest() const;

  [[nodiscard]] std::vector<PartChange> differences(const Binding& today) const;

  bool operator==(const Binding&) const = default;
};

std::string short_hash(std::string_view text);

/// What a run must show to count as a pass. Taken from the run in which the test was seen to fail.
struct Receipt {
  std::vector<Site> entries;  ///< Where the test entered the product.
  std::string detector;       ///< address, undefined, leak, thread, memory, assertion, or "".
  std::string check;          ///< The UBSan check, or the name of the assertion macro.
  int cases = 1;              ///< Of a parametrised test.
  Strings allowed;            ///< Stubs and detector opt-outs in spite of which the test failed.
  std::string compiler;       ///< gcc or clang, for a check in which they differ.
  Strings defines;            ///< The -D options that decided which of the failing code was compiled.

  bool operator==(const Receipt&) const = default;
};

/// One change of a fix, as whole lines.
struct Hunk {
  enum class Scope { lines, added_file, removed_file };

  std::string file;  ///< Where to look first.
  Strings fixed;
  Strings buggy;
  Strings above = {};  ///< The neighbours choose between equal lines, and place a hunk that has no fixed ones.
  Strings below = {};
  Scope scope = Scope::lines;
  int part = 0;  ///< A fix may have several parts, each of which brings a symptom back by itself.

  auto operator<=>(const Hunk&) const = default;
};

/// The hunks of a fix whose reversal brings its bug back.
using Undo = std::vector<Hunk>;

/// Where the bug can be seen.
struct Proof {
  std::string commit;      ///< HEAD when the failure was seen, or the commit before the fix.
  bool on_commit = false;  ///< Whether the failure occurs on that commit's tree.
  std::string fix;         ///< "" if it had not been committed.
  Undo undo = {};
  /// Of a hand-written test. A generated one has only its signature, and so has a manifest of release 1.0 or 1.1.
  Symptoms symptoms = {};

  bool operator==(const Proof&) const = default;
};

/// How a witness is handed over.
struct Call {
  std::string callable;  ///< For Python.
  std::string property;
  std::string file_name = {};  ///< Of the copy that a command gets.

  auto operator<=>(const Call&) const = default;
};

/// All that it takes to find, run and judge one test, whether or not a manifest records it.
struct TestSpec {
  std::string id;
  std::string kind;       ///< native, python or command.
  std::string target;     ///< Empty for an adopted test.
  std::string framework;  ///< "" for the usual one of its kind.
  Call call;
  Signature signature;
  std::optional<WitnessRef> witness;
  TestRef test;
  Binding binding;
  std::string generated;  ///< The `test_digest` of the test as pawl wrote it.
  std::string rendered;   ///< The SHA-256 of that text.
  Receipt receipt;
  Proof proof;
  int time_limit = 0;  ///< Seconds, for a hand-written test that hung without its fix or is slow with it.

  [[nodiscard]] const std::string& framework_name() const { return framework.empty() ? kind : framework; }
  [[nodiscard]] bool adopted() const { return !witness; }

  /// Whether the test's own code is still what pawl wrote.
  [[nodiscard]] bool is_as_generated() const { return !adopted() && binding.test_digest() == generated; }

  /// Whether the failure stands in the code of tests, as a failed assertion of a hand-written test does.
  [[nodiscard]] bool is_own_failure(const Signature& failure, const Layout& layout) const;

  /// Whether `seen` is the bug that this test guards.
  [[nodiscard]] bool is_bug(const Signature& seen, const Layout& layout) const;
};

using TestSpecs = std::vector<const TestSpec*>;

}  // namespace pawl
