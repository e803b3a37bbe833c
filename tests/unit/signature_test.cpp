#include <fmt/format.h>

#include "failure/signatures.hpp"
#include "generate.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

Signature signature_of(const std::string& output, const Strings& skip_frames = {}) {
  const auto in_project = [](Frame& frame) { return frame.file.starts_with("src/"); };
  return failure_signature(read_failure_report(output).value(), in_project, skip_frames);
}

std::string report_with(const std::string& type, const Strings& functions) {
  std::string text = fmt::format("==9==ERROR: AddressSanitizer: {} on address 0x602000000012\n", type);
  for (const auto& name : functions) text += fmt::format("    #1 0x55d0 in {0} src/{0}.c:7:3\n", name);
  return text + "\nSUMMARY: AddressSanitizer: " + type + " x\n";
}

}  // namespace

TEST(Signatures, AnOldRustPanicMayHaveAMessageOfSeveralLines) {
  const Signature several = signature_of(
      "thread 'ten_items' panicked at 'assertion failed: `(left == right)`\n"
      "  left: `100`,\n right: `90`', src/lib.rs:7:5\nstack backtrace:\n");
  EXPECT_EQ(std::tie(several.type, several.file, several.line), std::tuple("panic", "src/lib.rs", 7));
  EXPECT_EQ(several.message, "assertion failed: `(left == right)`");
  EXPECT_EQ(signature_of("thread 'main' panicked at 'it's empty', src/main.rs:2:5\n").message, "it's empty");
}

TEST(Signatures, AnAbortIsNamedAfterItsCause) {
  const std::string abort = "AddressSanitizer:DEADLYSIGNAL\n=========\n" + report_with("ABRT", {"fail", "parse"});
  EXPECT_EQ(signature_of(abort).type, "SIGABRT");
  EXPECT_EQ(signature_of("a: src/a.c:3: int f(): Assertion `n > 0' failed.\n" + abort).message, "n > 0");
  const Signature thrown =
      signature_of("terminate called after throwing an instance of 'a::E'\n  what():  no\n" + abort, {"fail"});
  EXPECT_EQ(std::tie(thrown.kind, thrown.type, thrown.message, thrown.function),
            std::tuple(FailureKind::exception, "a::E", "no", "parse"));
}

TEST(Signatures, ASkippedNameIsAWholeName) {
  EXPECT_EQ(signature_of(report_with("SEGV", {"free_node", "main"}), {"free"}).function, "free_node");
}

TEST(Signatures, AStackOverflowIsTheSameWhereverTheStackRanOut) {
  const Strings cycle{"value", "array", "element"};
  for_seeds(30, [&](Dice& dice) {
    Strings frames(dice.below(3), "a_leaf");
    for (std::size_t i = dice.below(3), end = 40 + dice.below(9); i < end; ++i) frames.push_back(cycle[i % 3]);
    EXPECT_EQ(signature_of(report_with("stack-overflow", frames)).function, "array");
  });
}

TEST(Signatures, LeaksAreTheSameInAnyOrder) {
  const std::string head = "==1==ERROR: LeakSanitizer: detected memory leaks\n\n";
  const std::string one = "Direct leak of 9 byte(s)\n    #0 0x1 in f src/a.c:1\n\n";
  const std::string other = "Direct leak of 2 byte(s)\n    #0 0x1 in g src/a.c:5\n\n";
  EXPECT_EQ(signature_of(head + one + other).key, signature_of(head + other + one).key);
}

TEST(Signatures, TheLastTracebackCounts) {
  const Signature signature = signature_of(
      "Traceback (most recent call last):\n  File \"src/a.py\", line 1, in f\nKeyError: 1\n\nDuring handling...\n\n"
      "Traceback (most recent call last):\n  File \"src/a.py\", line 4, in g\n    x()\n  File \"/usr/lib/b.py\", line "
      "9, in x\nb.Bad: no\n");
  EXPECT_EQ(signature.headline(), "b.Bad in g (src/a.py:4)");
}

TEST(Signatures, WithoutALocationValuesAreMasked) {
  const auto key = [](const char* message) {
    return failure_signature(Termination{Termination::Kind::exited, 1}, message).key;
  };
  EXPECT_EQ(key("bad key 'a' at 0x7ffc12345678, line 3"), key("bad key 'bc' at 0x7ffc87654321, line 17"));
  EXPECT_NE(key("bad key"), key("bad value"));
}

TEST(Manifests, RoundTripAndRefuseEveryTruncation) {
  for_seeds(20, [](Dice& dice) {
    const auto text = [&] { return "x" + dice.text(8, "a \"\\\n{"); };
    Manifest manifest{{.id = finding_id("t", text()),
                       .kind = "python",
                       .target = "t",
                       .call = {text(), text()},
                       .signature = {static_cast<FailureKind>(dice.below(failure_kind_names.size())), text(), text(),
                                     "a.py", 3, text(), text()},
                       .witness = WitnessRef{"w", text()},
                       .test = {"t.py", text()},
                       .binding = {{{"test", text()}}, {{"t.py", text()}}},
                       .receipt = {{{"a.py", text()}}, "leak", text(), 2, {text()}},
                       .proof = {text(), true, text()}},
                      {text()}};
    manifest.record_control("rebind", text());
    const std::string stored = manifest_text(manifest);
    const Manifest copy = parse_manifest(stored, "m");
    EXPECT_TRUE(copy.same_guard(manifest) && copy.current_control() != nullptr);
    EXPECT_EQ(manifest_text(copy), stored);
    EXPECT_THROW(parse_manifest(stored.substr(0, dice.below(stored.size() - 2)), "m"), Error);
  });
}

}  // namespace pawl
