#include "core/io/sessions/session.h"
#include "core/study/regime.h"

#include <cstdlib>

/// A session is refused, or else is written back the same each time, and its plan can be checked.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    shardscape::Session session;
    try {
        session = shardscape::parseSession({bytes, size}, "fuzz.shardscape").session;
    } catch (const shardscape::InputError&) {
        return 0;
    }
    const std::string text = shardscape::sessionToText(session);
    if (shardscape::sessionToText(shardscape::parseSession(text, "again.shardscape").session) != text) {
        std::abort();
    }
    if (session.selected) {
        const shardscape::Fabric fabric(session.selectedSystem());
        static_cast<void>(session.study.regime->verify(*session.selectedNetwork(), fabric, session.selected->plan,
                                                       shardscape::ReplayMode::Regions));
    }
    return 0;
}
