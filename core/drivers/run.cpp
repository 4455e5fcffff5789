#include "core/drivers/run.h"

#include "core/drivers/batch/batch_search.h"
#include "core/drivers/codesign/codesign.h"
#include "core/study/regime.h"

namespace shardscape {

SearchResult run(const Study& study, const SearchControl& control)
{
    if (const std::optional<std::string> fault = findStudyFault(study)) {
        throw InputError("", "", *fault);
    }
    return study.searchesBatch() ? searchBatches(study, control) : runAtItsBatch(study, control);
}

SearchResult runAtItsBatch(const Study& study, const SearchControl& control)
{
    return study.isCoDesign() ? coDesign(study, control) : study.regime->search(study, control);
}

} // namespace shardscape
