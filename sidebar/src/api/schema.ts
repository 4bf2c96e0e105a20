// Generated from the server's OpenAPI document by `npm run build`.
export interface paths {
    "/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description This document. Calls `describe_api`. */
        get: operations["describeApi"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/setup": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description What is set up, and what waits for the user. A key is never part of it. Calls `get_setup`. */
        get: operations["getSetup"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/setup/trust": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Approve or ignore the folder's settings that /setup showed under this digest. Calls `decide_settings`. */
        post: operations["decideSettings"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/models": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `list_models`. */
        get: operations["listModels"];
        put?: never;
        /** @description Test it, then save it as the default, readable only by its owner. Calls `set_up_model`. */
        post: operations["setUpModel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/models/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Ask for one word, and save nothing. With no `api_key`, a stored key is used only at its own address. Calls `test_model`. */
        post: operations["testModel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/models/default": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** @description Make a listed model the default, or another of the same endpoint, or `local`. Calls `choose_model`. */
        put: operations["chooseModel"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/models/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_model`. */
        get: operations["getModel"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/mcp": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description With the tools that each offered when it was last started. None is started for this. Calls `list_mcp_servers`. */
        get: operations["listMcpServers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/mcp/config": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The user's servers and the folder's approved ones. `$NAME` stays as written, and keys are masked. Calls `get_mcp_config`. */
        get: operations["getMcpConfig"];
        /** @description Replace the user's own servers. What comes back unchanged from `get_mcp_config` stays as it was. Calls `update_mcp_config`. */
        put: operations["updateMcpConfig"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/mcp/servers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Calls `add_mcp_server`. */
        post: operations["addMcpServer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/mcp/servers/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** @description Calls `remove_mcp_server`. */
        delete: operations["removeMcpServer"];
        options?: never;
        head?: never;
        /** @description Calls `switch_mcp_server`. */
        patch: operations["switchMcpServer"];
        trace?: never;
    };
    "/mcp/servers/{name}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Start it, and ask for its tools. If that fails, `problem` says why. Calls `test_mcp_server`. */
        post: operations["testMcpServer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `list_skills`. */
        get: operations["listSkills"];
        put?: never;
        /** @description Unpack a `.skill` archive among the user's own skills. Calls `install_skill`. */
        post: operations["installSkill"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/skills/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `read_skill`. */
        get: operations["readSkill"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** @description Calls `update_skill`. */
        patch: operations["updateSkill"];
        trace?: never;
    };
    "/memory": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_memory`. */
        get: operations["getMemory"];
        put?: never;
        post?: never;
        /** @description Forget everything, in every project. Calls `clear_memory`. */
        delete: operations["clearMemory"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/memory/facts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Calls `create_memory_fact`. */
        post: operations["createMemoryFact"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/memory/facts/{fact_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** @description Calls `delete_memory_fact`. */
        delete: operations["deleteMemoryFact"];
        options?: never;
        head?: never;
        /** @description Calls `update_memory_fact`. */
        patch: operations["updateMemoryFact"];
        trace?: never;
    };
    "/projects": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `list_projects`. */
        get: operations["listProjects"];
        put?: never;
        /** @description Calls `create_project`. */
        post: operations["createProject"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/projects/membership": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** @description Calls `leave_project`. */
        delete: operations["leaveProject"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/projects/{project}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_project`. */
        get: operations["getProject"];
        put?: never;
        post?: never;
        /** @description Its instructions and shelf go. Its notebooks return to their folders, and their threads stay. Calls `delete_project`. */
        delete: operations["deleteProject"];
        options?: never;
        head?: never;
        /** @description Calls `update_project`. */
        patch: operations["updateProject"];
        trace?: never;
    };
    "/projects/{project}/members": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Put a notebook, or all of a folder's, in a project. By default it is the client's own. Calls `join_project`. */
        post: operations["joinProject"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/projects/{project}/documents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Put the text of documents on the shelf, each in place of any of its name. If one is bad, none is added. Calls `add_documents`. */
        post: operations["addDocuments"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/projects/{project}/documents/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** @description Calls `remove_document`. */
        delete: operations["removeDocument"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The latest first. Each word of `query` must be in a thread's title or in one of its questions. Calls `search_threads`. */
        get: operations["searchThreads"];
        put?: never;
        /** @description Without a title, it gets that of its first question, and is listed from then on. Calls `create_thread`. */
        post: operations["createThread"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads/{thread_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_thread`. */
        get: operations["getThread"];
        put?: never;
        post?: never;
        /** @description Its files and recordings go too, but for those that another thread uses. `stop` ends its runs first. Calls `delete_thread`. */
        delete: operations["deleteThread"];
        options?: never;
        head?: never;
        /** @description Rename, archive or restore it. A new question restores it too. Calls `update_thread`. */
        patch: operations["updateThread"];
        trace?: never;
    };
    "/threads/{thread_id}/uploads": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `list_uploads`. */
        get: operations["listUploads"];
        put?: never;
        /** @description Every later run of the thread gets this file. Calls `upload_files`. */
        post: operations["uploadFiles"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads/{thread_id}/uploads/{filename}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** @description Calls `delete_upload`. */
        delete: operations["deleteUpload"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads/{thread_id}/artifacts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The files that the thread's runs delivered: of each name, the latest. Calls `list_artifacts`. */
        get: operations["listArtifacts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads/{thread_id}/artifacts/{path}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The content and type of `outputs/NAME` or `uploads/NAME`. Calls `get_artifact`. */
        get: operations["getArtifact"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/threads/{thread_id}/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Those of every kernel and process: the live ones, then the others, each with the latest first. Calls `list_runs`. */
        get: operations["listRunsInThread"];
        put?: never;
        /** @description Begin a run and return at once. With `attended` or `plan`, it waits for answers to its questions. Calls `start_run`. */
        post: operations["startRunInThread"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Those of every kernel and process: the live ones, then the others, each with the latest first. Calls `list_runs`. */
        get: operations["listRuns"];
        put?: never;
        /** @description Begin a run and return at once. With `attended` or `plan`, it waits for answers to its questions. Calls `start_run`. */
        post: operations["startRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Those of every kernel and process: the live ones, then the others, each with the latest first. Calls `list_runs`. */
        get: operations["listRunsStream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_run`. */
        get: operations["getRun"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The next events of its log, which are numbered from 0. Ask again until `ended` is set. Calls `get_run_events`. */
        get: operations["getRunEvents"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The next events of its log, which are numbered from 0. Ask again until `ended` is set. Calls `get_run_events`. */
        get: operations["getRunEventsStream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description It ends within a moment, and keeps what was done. Calls `stop_run`. */
        post: operations["stopRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/respond": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Text answers the question or edits the plan, "" approves, and None refuses. Calls `respond_to_run`. */
        post: operations["respondToRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/code": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Its code without the dead ends, checked in a clean sandbox, as cells for the user's notebook. Calls `get_run_code`. */
        post: operations["getRunCode"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/runs/{run_id}/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Write its report. Without `path`, it gets a free name in this `format`, in the run's folder. Calls `export_run`. */
        post: operations["exportRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Those of every folder. Calls `list_schedules`. */
        get: operations["listSchedules"];
        put?: never;
        /** @description Give `prompt` or `notebook`, and `cron` or `at`. One of the same name in this folder is updated. Calls `create_schedule`. */
        post: operations["createSchedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The next times of a cron expression, or the one time `at`. Nothing is saved. Calls `preview_schedule`. */
        get: operations["previewSchedule"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/{schedule}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `get_schedule`. */
        get: operations["getSchedule"];
        put?: never;
        post?: never;
        /** @description A firing under way is stopped. Reports and threads are kept. Calls `delete_schedule`. */
        delete: operations["deleteSchedule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/{schedule}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description A firing under way goes on. Calls `pause_schedule`. */
        post: operations["pauseSchedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/{schedule}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Times of a cron expression that passed during the pause are not caught up. Calls `resume_schedule`. */
        post: operations["resumeSchedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/{schedule}/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Queue a firing, and return at once. Calls `run_schedule_now`. */
        post: operations["runScheduleNow"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/schedules/{schedule}/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Calls `schedule_history`. */
        get: operations["scheduleHistory"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** Problem */
        Problem: {
            error: string;
            message: string;
        };
        /** Setup */
        Setup: {
            base_url: string;
            default: string | null;
            has_key: boolean;
            max_upload_bytes: number;
            mcp_commands: string[];
            problem: string;
            unapproved: components["schemas"]["Unapproved"] | null;
        };
        /** Unapproved */
        Unapproved: {
            digest: string;
            folder: string;
            lines: string[];
        };
        /** ModelList */
        ModelList: {
            models: components["schemas"]["ModelInfo"][];
            token_usage: components["schemas"]["TokenUsage"];
        };
        /** ModelInfo */
        ModelInfo: {
            description: string | null;
            display_name: string | null;
            model: string;
            name: string;
            supports_reasoning_effort: boolean;
            supports_thinking: boolean;
            supports_vision: boolean;
        };
        /** TokenUsage */
        TokenUsage: {
            enabled: boolean;
        };
        /** Trial */
        Trial: {
            message: string;
            ok: boolean;
        };
        /** McpServerList */
        McpServerList: {
            servers: components["schemas"]["McpServerInfo"][];
        };
        /** McpServerInfo */
        McpServerInfo: {
            description: string;
            enabled: boolean;
            name: string;
            own: boolean;
            problem: string;
            tools: components["schemas"]["McpTool"][] | null;
            type: string;
            where: string;
        };
        /** McpTool */
        McpTool: {
            asks: boolean;
            description: string;
            name: string;
        };
        /** McpConfig */
        McpConfig: {
            mcp_servers: {
                [key: string]: Record<string, unknown>;
            };
        };
        /** SkillList */
        SkillList: {
            skills: components["schemas"]["SkillInfo"][];
        };
        /** SkillInfo */
        SkillInfo: {
            /** @enum {unknown} */
            category: "custom" | "public";
            description: string;
            enabled: boolean;
            license: string | null;
            name: string;
        };
        /** SkillInstalled */
        SkillInstalled: {
            message: string;
            skill_name: string;
            success: boolean;
        };
        /** SkillText */
        SkillText: {
            /** @enum {unknown} */
            category: "custom" | "public";
            description: string;
            enabled: boolean;
            files: string[];
            license: string | null;
            name: string;
            text: string;
        };
        /** MemoryData */
        MemoryData: {
            facts: components["schemas"]["MemoryFact"][];
            history: {
                [key: string]: components["schemas"]["MemorySummary"];
            };
            lastUpdated: string;
            revision: number;
            user: {
                [key: string]: components["schemas"]["MemorySummary"];
            };
            version: string;
        };
        /** MemoryFact */
        MemoryFact: {
            category: string;
            confidence: number;
            content: string;
            createdAt: string;
            cues?: string[];
            expiresAt?: string;
            id: string;
            projectOnly?: boolean;
            source: string;
            updatedAt?: string;
        };
        /** MemorySummary */
        MemorySummary: {
            summary: string;
            updatedAt: string;
        };
        /** ProjectList */
        ProjectList: {
            current: string;
            projects: components["schemas"]["ProjectInfo"][];
        };
        /** ProjectInfo */
        ProjectInfo: {
            documents: components["schemas"]["DocumentInfo"][];
            folder: string;
            id: string;
            instructions: string;
            members: string[];
            name: string;
        };
        /** DocumentInfo */
        DocumentInfo: {
            added: number;
            name: string;
            note: string;
            size: number;
            title: string;
        };
        /** ThreadPage */
        ThreadPage: {
            more: boolean;
            threads: components["schemas"]["ThreadInfo"][];
        };
        /** ThreadInfo */
        ThreadInfo: {
            archived: boolean;
            created: number;
            folder: string;
            goal: string;
            id: string;
            notebook: string;
            title: string;
            turns: number;
            updated: number;
        };
        /** UploadList */
        UploadList: {
            count: number;
            files: components["schemas"]["Upload"][];
        };
        /** Upload */
        Upload: {
            artifact_url: string;
            filename: string;
            original_filename?: string;
            path: string;
            size: number;
            virtual_path: string;
        };
        /** Uploaded */
        Uploaded: {
            files: components["schemas"]["Upload"][];
            message: string;
            success: boolean;
        };
        /** ArtifactList */
        ArtifactList: {
            artifacts: components["schemas"]["Artifact"][];
        };
        /** Artifact */
        Artifact: {
            name: string;
            path: string;
            run_id: string;
            size: number;
        };
        /** RunList */
        RunList: {
            more: boolean;
            runs: components["schemas"]["RunSummary"][];
        };
        /** RunSummary */
        RunSummary: {
            cell: string;
            doing: string;
            ended: number | null;
            error: string;
            events: number;
            folder: string;
            id: string;
            lanes: components["schemas"]["Lane"][];
            model: string;
            notebook: string;
            origin: string;
            questions: components["schemas"]["OpenQuestion"][];
            started: number;
            /** @enum {unknown} */
            status: "completed" | "failed" | "killed" | "limit" | "running" | "stopped" | "waiting";
            thread_id: string;
            title: string;
            todos: components["schemas"]["TodoInfo"][];
            usage: components["schemas"]["Spent"];
        };
        /** Lane */
        Lane: {
            doing: string;
            ended: number | null;
            id: string;
            kind: string;
            label: string;
            started: number | null;
            /** @enum {unknown} */
            status: "completed" | "failed" | "limit" | "queued" | "running" | "stopped";
            usage: components["schemas"]["Spent"];
        };
        /** Spent */
        Spent: {
            cost: number | null;
            estimated: boolean;
            input_tokens: number;
            output_tokens: number;
        };
        /** OpenQuestion */
        OpenQuestion: {
            choices: string[];
            id: string;
            /** @enum {unknown} */
            kind: "approval" | "plan" | "question";
            text: string;
        };
        /** TodoInfo */
        TodoInfo: {
            content: string;
            /** @enum {unknown} */
            status: "completed" | "in_progress" | "pending";
        };
        /** RunDetail */
        RunDetail: {
            answer: string;
            answer_html: string;
            cell: string;
            doing: string;
            ended: number | null;
            error: string;
            events: number;
            files: components["schemas"]["Artifact"][];
            folder: string;
            id: string;
            lanes: components["schemas"]["Lane"][];
            model: string;
            notebook: string;
            notes: components["schemas"]["Note"][];
            origin: string;
            outputs_html: string[];
            prompt: string;
            questions: components["schemas"]["OpenQuestion"][];
            sources: components["schemas"]["SourceInfo"][];
            started: number;
            /** @enum {unknown} */
            status: "completed" | "failed" | "killed" | "limit" | "running" | "stopped" | "waiting";
            thread_id: string;
            timeline: components["schemas"]["Moment"][];
            title: string;
            todos: components["schemas"]["TodoInfo"][];
            usage: components["schemas"]["Spent"];
        };
        /** Note */
        Note: {
            /** @enum {unknown} */
            level: "info" | "warning";
            text: string;
        };
        /** SourceInfo */
        SourceInfo: {
            link: string | null;
            title: string;
            url: string;
        };
        /** Moment */
        Moment: {
            agent: string;
            ended: number | null;
            input: string;
            /** @enum {unknown} */
            kind: "model" | "tool";
            label: string;
            name: string;
            output: string;
            started: number;
            /** @enum {unknown} */
            status: "completed" | "failed" | "running" | "unfinished";
        };
        /** RunEvents */
        RunEvents: {
            ended: ("completed" | "failed" | "killed" | "limit" | "running" | "stopped" | "waiting") | null;
            events: components["schemas"]["RunEvent"][];
        };
        /** RunEvent */
        RunEvent: {
            data: Record<string, unknown>;
            id: number;
            type: string;
        };
        /** RunCode */
        RunCode: {
            cells: string[];
        };
        /** Report */
        Report: {
            differences: string[];
            path: string;
            verified: boolean;
        };
        /** ScheduleList */
        ScheduleList: {
            scheduler_running: boolean;
            schedules: components["schemas"]["ScheduleInfo"][];
        };
        /** ScheduleInfo */
        ScheduleInfo: {
            at: string | null;
            budget: string;
            continuing: boolean;
            cron: string | null;
            deliver: string | null;
            files: string[];
            folder: string;
            id: string;
            last: components["schemas"]["FiringInfo"] | null;
            model: string | null;
            name: string;
            network: boolean;
            next: string | null;
            notebook: string | null;
            paused_because: string;
            prompt: string | null;
            reports: string;
            reuse_code: boolean;
            /** @enum {unknown} */
            status: "active" | "finished" | "paused";
            timezone: string;
            web: boolean | null;
            when: string;
        };
        /**
         * FiringInfo
         * @description Times are ISO 8601, in the schedule's zone.
         */
        FiringInfo: {
            /** @enum {unknown} */
            cause: "catch-up" | "manual" | "schedule";
            cost: number | null;
            due: string;
            ended: string | null;
            error: string;
            executed: string | null;
            id: string;
            notes: string[];
            report: string | null;
            run_ids: string[];
            schedule_id: string;
            started: string | null;
            /** @enum {unknown} */
            status: "completed" | "failed" | "limit" | "queued" | "running" | "skipped" | "stopped";
            thread_id: string | null;
            tokens: number;
            verified: boolean | null;
        };
        /** SchedulePreview */
        SchedulePreview: {
            times: string[];
            timezone: string;
            when: string;
        };
        /** ScheduleHistory */
        ScheduleHistory: {
            firings: components["schemas"]["FiringInfo"][];
        };
        /** DecideSettingsRequest */
        DecideSettingsRequest: {
            digest: string;
            approve: boolean;
        };
        /** SetUpModelRequest */
        SetUpModelRequest: {
            model: string;
            /** @default null */
            base_url?: string | null;
            /** @default null */
            api_key?: string | null;
        };
        /** TestModelRequest */
        TestModelRequest: {
            model: string;
            /** @default null */
            base_url?: string | null;
            /** @default null */
            api_key?: string | null;
        };
        /** ChooseModelRequest */
        ChooseModelRequest: {
            name: string;
        };
        /** UpdateMcpConfigRequest */
        UpdateMcpConfigRequest: {
            mcp_servers: Record<string, unknown>;
        };
        /** AddMcpServerRequest */
        AddMcpServerRequest: {
            name: string;
            entry: Record<string, unknown>;
        };
        /** SwitchMcpServerRequest */
        SwitchMcpServerRequest: {
            enabled: boolean;
        };
        /** UpdateSkillRequest */
        UpdateSkillRequest: {
            enabled: boolean;
        };
        /** CreateMemoryFactRequest */
        CreateMemoryFactRequest: {
            content: string;
            /** @default context */
            category?: string;
            /** @default 0.5 */
            confidence?: number;
            /** @default false */
            project_only?: boolean;
        };
        /** UpdateMemoryFactRequest */
        UpdateMemoryFactRequest: {
            /** @default null */
            content?: string | null;
            /** @default null */
            category?: string | null;
            /** @default null */
            confidence?: number | null;
        };
        /** CreateProjectRequest */
        CreateProjectRequest: {
            name: string;
            /** @default  */
            instructions?: string;
        };
        /** UpdateProjectRequest */
        UpdateProjectRequest: {
            /** @default null */
            name?: string | null;
            /** @default null */
            instructions?: string | null;
        };
        /** CreateThreadRequest */
        CreateThreadRequest: {
            /** @default null */
            title?: string | null;
        };
        /** UpdateThreadRequest */
        UpdateThreadRequest: {
            /** @default null */
            title?: string | null;
            /** @default null */
            archived?: boolean | null;
        };
        /** StartRunInThreadRequest */
        StartRunInThreadRequest: {
            prompt: string;
            /** @default [] */
            files?: string[];
            /** @default null */
            model?: string | null;
            /** @default false */
            plan?: boolean;
            /** @default null */
            web?: boolean | null;
            /** @default false */
            network?: boolean;
            /** @default null */
            budget?: string | null;
            /** @default true */
            memory?: boolean;
            /** @default false */
            attended?: boolean;
        };
        /** StartRunRequest */
        StartRunRequest: {
            prompt: string;
            /** @default null */
            thread_id?: string | null;
            /** @default [] */
            files?: string[];
            /** @default null */
            model?: string | null;
            /** @default false */
            plan?: boolean;
            /** @default null */
            web?: boolean | null;
            /** @default false */
            network?: boolean;
            /** @default null */
            budget?: string | null;
            /** @default true */
            memory?: boolean;
            /** @default false */
            attended?: boolean;
        };
        /** RespondToRunRequest */
        RespondToRunRequest: {
            reply: string | null;
            /** @default null */
            question_id?: string | null;
        };
        /** ExportRunRequest */
        ExportRunRequest: {
            /** @default null */
            path?: string | null;
            /**
             * @default ipynb
             * @enum {unknown}
             */
            format?: "html" | "ipynb" | "md";
            /** @default true */
            data?: boolean;
            /** @default false */
            overwrite?: boolean;
        };
        /** CreateScheduleRequest */
        CreateScheduleRequest: {
            /** @default null */
            prompt?: string | null;
            /** @default null */
            notebook?: string | null;
            /** @default null */
            cron?: string | null;
            /** @default null */
            at?: string | null;
            /** @default null */
            timezone?: string | null;
            /** @default null */
            name?: string | null;
            /** @default false */
            continuing?: boolean;
            /** @default null */
            budget?: string | null;
            /** @default false */
            reuse_code?: boolean;
            /** @default [] */
            files?: string[];
            /** @default null */
            model?: string | null;
            /** @default null */
            web?: boolean | null;
            /** @default false */
            network?: boolean;
            /** @default null */
            deliver?: string | null;
        };
    };
    responses: never;
    parameters: {
        /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
        notebook: string;
        /** @description In place of a notebook. By default it is the server's root. */
        folder: string;
    };
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    describeApi: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": Record<string, unknown>;
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getSetup: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Setup"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    decideSettings: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["DecideSettingsRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Setup"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listModels: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ModelList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    setUpModel: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["SetUpModelRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Setup"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    testModel: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["TestModelRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Trial"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    chooseModel: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["ChooseModelRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Setup"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getModel: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ModelInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listMcpServers: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServerList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getMcpConfig: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpConfig"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateMcpConfig: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["UpdateMcpConfigRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpConfig"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    addMcpServer: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["AddMcpServerRequest"];
            };
        };
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    removeMcpServer: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    switchMcpServer: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["SwitchMcpServerRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServerInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    testMcpServer: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServerInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listSkills: {
        parameters: {
            query?: {
                enabled_only?: boolean;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    installSkill: {
        parameters: {
            query: {
                filename: string;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description One file, of at most `max_upload_bytes` (see /setup). */
        requestBody?: {
            content: {
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillInstalled"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    readSkill: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillText"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateSkill: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["UpdateSkillRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getMemory: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MemoryData"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    clearMemory: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MemoryData"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createMemoryFact: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["CreateMemoryFactRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MemoryData"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteMemoryFact: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                fact_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MemoryData"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateMemoryFact: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                fact_id: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["UpdateMemoryFactRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MemoryData"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listProjects: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["CreateProjectRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    leaveProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["UpdateProjectRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    joinProject: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    addDocuments: {
        parameters: {
            query: {
                filename: string;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
            };
            cookie?: never;
        };
        /** @description One file, of at most `max_upload_bytes` (see /setup). */
        requestBody?: {
            content: {
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    removeDocument: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                project: string;
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProjectInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    searchThreads: {
        parameters: {
            query?: {
                query?: string;
                project?: string | null;
                archived?: boolean;
                limit?: number;
                offset?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadPage"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createThread: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["CreateThreadRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getThread: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteThread: {
        parameters: {
            query?: {
                stop?: boolean;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateThread: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["UpdateThreadRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listUploads: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UploadList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    uploadFiles: {
        parameters: {
            query: {
                filename: string;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        /** @description One file, of at most `max_upload_bytes` (see /setup). */
        requestBody?: {
            content: {
                "application/octet-stream": unknown;
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Uploaded"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteUpload: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
                filename: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listArtifacts: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ArtifactList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getArtifact: {
        parameters: {
            query?: {
                run_id?: string | null;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
                path: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The file. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "*/*": unknown;
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listRunsInThread: {
        parameters: {
            query?: {
                limit?: number;
                offset?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    startRunInThread: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["StartRunInThreadRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunSummary"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listRuns: {
        parameters: {
            query?: {
                thread_id?: string | null;
                limit?: number;
                offset?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    startRun: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["StartRunRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunSummary"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listRunsStream: {
        parameters: {
            query?: {
                thread_id?: string | null;
                limit?: number;
                offset?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Server-sent events. Each is `runs`, with a RunList: one at once, then one for each change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": unknown;
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getRun: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunDetail"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getRunEvents: {
        parameters: {
            query?: {
                after?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunEvents"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getRunEventsStream: {
        parameters: {
            query?: {
                after?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Server-sent events. Each has the `id`, the type and the `data` of a RunEvent. The last is `end`, with the run's `status`. Resume with the header Last-Event-ID. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": unknown;
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    stopRun: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    respondToRun: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["RespondToRunRequest"];
            };
        };
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getRunCode: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunCode"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    exportRun: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ExportRunRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Report"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listSchedules: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleList"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createSchedule: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The method's arguments. */
        requestBody?: {
            content: {
                "application/json": components["schemas"]["CreateScheduleRequest"];
            };
        };
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    previewSchedule: {
        parameters: {
            query?: {
                cron?: string | null;
                at?: string | null;
                timezone?: string | null;
                count?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SchedulePreview"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getSchedule: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteSchedule: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    pauseSchedule: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resumeSchedule: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    runScheduleNow: {
        parameters: {
            query?: {
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FiringInfo"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
    scheduleHistory: {
        parameters: {
            query?: {
                limit?: number;
                /** @description The notebook whose settings, project, skills and memory apply, from the server's root. */
                notebook?: components["parameters"]["notebook"];
                /** @description In place of a notebook. By default it is the server's root. */
                folder?: components["parameters"]["folder"];
            };
            header?: never;
            path: {
                schedule: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The method's result. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleHistory"];
                };
            };
            /** @description A refusal. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problem"];
                };
            };
        };
    };
}
