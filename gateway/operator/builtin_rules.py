"""The built-in rules in words, for the operator. `gateway.policy` has the rules themselves."""

from gateway.policy import Verdict

BUILT_IN: dict[Verdict, dict[str, str]] = {
    Verdict.DENY: {
        "gateway-files": "The call reads or changes the gateway's home or a policy file.",
        "operator-port": "The call goes to the operator's listener.",
        "gateway-database": "The call goes to the replicas' database.",
        "gateway-processes": "A command signals or stops the gateway, or every process.",
        "administration": "A command runs `anchorgate`, other than to check a phrase or to ask for help.",
        "hook-settings": "The call changes a harness's settings, or touches the hook program's folder.",
        "hooks-off": "A command starts a harness without its hooks.",
        "ambiguous-path": "An HTTP path can be read in more than one way.",
        "too-long": "The call is too long or too deeply nested to check.",
        "error": "Judging the call failed.",
    },
    Verdict.APPROVE: {
        "outside-workspace": "The call changes a file outside the workspace.",
        "folder-removal": "A command removes a whole folder.",
        "opaque": "What a command or a tool does cannot be told from the call.",
        "wide-read": "A command searches a folder that has the gateway's home in it.",
    },
    Verdict.ALLOW: {
        "workspace": "The call changes a file in the workspace.",
        "gateway-request": "A curl command only sends a request to the gateway, which judges it there.",
        "model": "The call is a request to a model that the settings list.",
        "own-tool": "The call is to one of the gateway's own tools, such as the reality check.",
    },
}
