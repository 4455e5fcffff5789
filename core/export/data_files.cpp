#include "core/export/data_files.h"

#include "core/export/result_json.h"

namespace shardscape {

std::string resultText(const ExportSubject& subject)
{
    JsonWriter json;
    writeMapping(json, subject.session, *subject.schedule->fabric, subject.schedule->evaluation,
                 warningsOf(subject.session));
    return json.finish();
}

std::optional<std::string> dataFileText(const ExportSubject& subject, const ExportRequest& request)
{
    switch (request.format()) {
    case ExportFormat::Csv:
        return csvText(subject, request.chosenTable());
    case ExportFormat::Trace:
        return traceText(subject);
    case ExportFormat::Json:
        return resultText(subject);
    default:
        return std::nullopt;
    }
}

} // namespace shardscape
