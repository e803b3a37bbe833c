#pragma once

#include "base/text.hpp"

namespace pawl {

/// The wrong value in the message of a failed check. Where its form is unknown, that is the whole message.
/// `check` is the statement that failed, in which the expected value may stand.
std::string wrong_value_in(const std::string& message, const std::string& check);

/// The statement that starts on a line, counted from 1, with single spaces; "" if there is no such line.
std::string statement_on(const Strings& lines, int line);

}  // namespace pawl
