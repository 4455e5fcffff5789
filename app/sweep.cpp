#include "app/commands.h"
#include "app/interrupt.h"
#include "app/terminal.h"
#include "core/base/file.h"

#include "core/study/options.h"
#include <fmt/core.h>

namespace shardscape {

ExitStatus runSweepCommand(const Arguments& arguments)
{
    const SweepArguments& asked = arguments.sweep;
    if (asked.merges && !asked.part) {
        mergeSweepTables(asked.files, asked.table);
        return ExitStatus::Done;
    }
    if (asked.merges || asked.files.size() != 1) {
        throw InputError("", "", "expected either one sweep, or --merge with its parts; see 'shardscape sweep --help'");
    }
    const InterruptWatch interrupt;
    const Sweep sweep = readSweep(asked.files.front());
    printWarnings(sweep.warnings);
    SweepProgress reached;
    {
        ProgressLine line;
        const auto show = [&](const SweepProgress& now) {
            constexpr std::int64_t width = 30;
            line.show(fmt::format("[{:<{}}] {} of {} points", std::string(now.done * width / now.total, '#'), width,
                                  now.done, now.total));
        };
        reached = runSweep(sweep, {asked.table, asked.part, configured({}, arguments.options).solver.threads,
                                   interrupt.token(), show});
    }
    printResult(
        fmt::format("{}: {} of {} points{}\n", displayName(asked.table), reached.done, reached.total,
                    reached.resumed > 0 ? fmt::format(", {} of them from an earlier run", reached.resumed) : ""));
    if (reached.done < reached.total) {
        printError("the sweep was interrupted; the same command resumes it");
        return ExitStatus::Failed;
    }
    return ExitStatus::Done;
}

} // namespace shardscape
