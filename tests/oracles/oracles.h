#pragma once

#include "tests/app/program.h"
#include "tests/support/paths.h"

namespace shardscape::testing {

/// Runs a script of this folder with Debian's own Python, which has the packages that they need.
inline Outcome runOracle(const char* script, const QStringList& arguments)
{
    QProcess process;
    process.start("/usr/bin/python3", QStringList{(sourcePath("tests/oracles") / script).c_str()} + arguments);
    return outcomeOf(process);
}

} // namespace shardscape::testing
