#pragma once

#include "core/base/text_table.h"
#include "core/study/run_summary.h"

// Words for pipelines. Those with a plan require that it has one.
namespace shardscape {

/// "GPipe", "1F1B" or "2BW".
[[nodiscard]] std::string_view nameOf(PassOrder order);
[[nodiscard]] std::string_view nameOf(Optimizer optimizer);

/// "2BW, 4 stages × 2 replicas, microbatch 2" or "3 stages, batch 1".
[[nodiscard]] std::string describePipeline(const Network& network, const Pipeline& pipeline);

/// "Backward pass of microbatch 3 in stage 2". For a stream, "Microbatch 3 in stage 2". Both count from 1.
[[nodiscard]] std::string describePass(const Pipeline& pipeline, const Task& task);

/// With a row for each stage.
[[nodiscard]] TextTable stageTable(const Network& network, const System& system, const Plan& plan,
                                   const PipelineSummary& summary);

/// What the totals mean, and how the simulation compares with the planner. Each is a topic and its text.
[[nodiscard]] std::vector<std::pair<std::string, std::string>>
pipelineFacts(const Network& network, const Pipeline& pipeline, const PipelineSummary& summary);

} // namespace shardscape
