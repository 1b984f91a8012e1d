# The reference server for a knowledge graph: @modelcontextprotocol/server-memory.
server: ["*memory*"]
actions:
  - id: read
    class: read
    match: {tool: [read_graph, search_nodes, open_nodes]}
    examples: {match: [{tool: read_graph}]}

  - id: remember
    class: local
    match: {tool: [create_entities, create_relations, add_observations]}
    examples: {match: [{tool: create_entities}]}

  - id: forget
    class: irreversible
    match: {tool: [delete_entities, delete_observations, delete_relations]}
    examples: {match: [{tool: delete_entities}]}
