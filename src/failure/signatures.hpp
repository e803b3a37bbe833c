#pragma once

#include <functional>

#include "base/process.hpp"
#include "failure/failure_report.hpp"
#include "model/signature.hpp"
#include "syntax/cpp_source.hpp"

namespace pawl {

/// Turns a frame of a report into one with a project-relative file, a function and a statement; false if the frame
/// is not the project's.
using FrameResolver = std::function<bool(Frame&)>;

/// The signature of a report: its innermost project frame that `skip_frames` does not name.
Signature failure_signature(const FailureReport& report, const FrameResolver& resolve, const Strings& skip_frames);

/// The signature of a process that ended without a report.
Signature failure_signature(const Termination& end, const std::string& message);

/// Fills in the function and the statement from the source, so that they do not depend on the compiler.
void describe_from_source(Frame& frame, const CppSource& source);

/// Whether `name`, which may leave out namespaces or use `*`, names `function`.
bool names_function(const std::string& name, const std::string& function);

/// The start of a generated file's name: what failed, and the finding's ID.
std::string regression_stem(const Signature& signature, const std::string& subject, const std::string& id);

/// What failed, as lines that are safe inside a line comment.
Strings describe_failure(const Signature& signature);

}  // namespace pawl
